/* What a process asks to do, in the terms that a profile's filters test. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum protocol { PROTOCOL_TCP = 1, PROTOCOL_UDP = 2, PROTOCOL_UNIX = 4 };

/* How another process stands to the one that asks. */
enum target { TARGET_SELF = 1, TARGET_SAME_SANDBOX = 2, TARGET_PGRP = 4, TARGET_OTHERS = 8 };

struct socket_end {
    bool exists;
    bool is_localhost;
    uint16_t port;
};

/* No filter matches a member that is zero. */
struct request {
    const char *operation;
    const char *path;      /* of a file or a Unix socket, with no link in it */
    const char *name;      /* of a sysctl, a Mach service, a semaphore or shared memory */
    const char *extension; /* which the process holds for the path */
    uint32_t number;       /* an ioctl's command or a socket's domain, as macOS numbers them */
    unsigned file_type;    /* S_IFDIR and the like */
    unsigned targets;
    enum protocol protocol;
    struct socket_end local, remote;
};
