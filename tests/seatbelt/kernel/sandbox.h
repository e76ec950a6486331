/* One sandbox: the processes that descend from one call of sandbox_init(). */
#pragma once

#include "tests/seatbelt/profile/profile.h"

struct sandbox {
    uint64_t id;
    struct profile *profile;
    int listener;             /* of the seccomp filter */
    struct strings terminals; /* which it opened itself */
};

/* A thread's body: takes the process at the other end of a connection into a new sandbox, and answers its
 * system calls until its last process has ended. Frees the argument, an allocated descriptor. */
void *sandbox_serve(void *argument);
