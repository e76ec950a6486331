/* One of Seatbelt's reports, as `log stream --style ndjson` prints it. Pure.
 *
 *     Sandbox: curl(4211) deny(1) network-outbound remote:*:443
 *     TAG-command
 *
 * The box chooses the program's name and the path. With those it can make a report up, but not hide one about
 * the network, since that is read from its end. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/log/source.h"

enum denial_kind {
    DENIAL_OTHER,
    DENIAL_CONNECT, /* Seatbelt gives the port, and never the address */
    DENIAL_LOOKUP,  /* nor the name */
    DENIAL_LISTEN,
    DENIAL_READ,
    DENIAL_WRITE,
};

struct denial {
    enum denial_kind kind;
    enum source source; /* SOURCE_UNKNOWN for a process that is in none of this run's boxes */
    uint16_t port;
    char *path;     /* of what was read or written, allocated; else NULL */
    uint64_t count; /* the kernel folds repeats into one report */
};

/* False, with nothing to free, unless the kernel's Seatbelt wrote it. */
bool denial_parse(struct cursor line, const char *tag, struct denial *denial);
