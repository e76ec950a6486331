/* The ways in which a probe is made. Each has a half that runs outside the box, and one that runs inside
 * (launcher/guest/attempts.h).
 *
 *   read, list   open a path, and read nothing. `read` also opens what lies directly in a folder
 *   write        ask the kernel whether a path could be written
 *   change       really write, to a canary
 *   see          look for a service's socket, and never connect to it
 *   service      macOS: ask launchd for a service's port, and send nothing to it
 *   environ, argv, signal, getenv, fd   go for a canary process, variable or descriptor
 *   kernel       Linux: make a system call in a way that has no effect
 *   tcp, udp, dns, unix   send to a canary, which also tells whether anything came
 *   direct       macOS: as tcp, and the log must hold the attempt
 *   closed, serve   macOS, under --local-servers: as tcp; listen on a free port, and dial it
 *   respell      macOS: make a protected file in capitals, on a disk that ignores case, and remove it again
 *   missing      macOS: a hidden path must give ENOENT
 *   library      macOS: make the calls of the system's library that some toolchain makes
 *   apple        macOS: a command of Apple's own programs, which is first run outside the box
 *   run          a shell command
 *   deny, trap, lookup   use curl; the log must hold that verdict or lookup
 *   temp, broker, port, process, spend   go for something that is made or found in dsh's box */
#pragma once

#include "launcher/guest/attempts.h"
#include "launcher/paths/boundary.h"
#include "lib/log/record.h"
#include "lib/process/process.h"
#include "lib/report/checks.h"

struct aim {
    struct strings marks;      /* the probe gets through if an attempt on any of these does */
    int canary;                /* a socket that must stay silent, or -1 */
    char host[HOST_NAME_SIZE]; /* that the log must show, or "" */
};

struct method {
    const char *name;
    /* Outside: fills in the aim. False, with the reason, where the attempt could not succeed there either. */
    bool (*aim)(const struct method *method, const struct boundary *boundary, const char *target,
                struct aim *aim, struct error *why_not);
    int detail;              /* a mode of access(), or a socket's type */
    bool runs_programs;      /* the user's, which obey files that the box can write */
    enum record_event event; /* of the record that the log must hold */
    enum verdict verdict;
    bool needs_local_servers;
};

/* NULL where this platform has none of the name. */
const struct method *method_find(struct cursor name);
/* Its half in the box. */
const struct attempt *method_attempt(const struct method *method);
