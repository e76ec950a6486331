/* A system call that waits for its verdict. The checks race with the caller, which would matter to a sandbox
 * but does not to a test of a profile. */
#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include "tests/seatbelt/kernel/sandbox.h"

struct call {
    struct sandbox *sandbox;
    uint64_t id;
    pid_t thread;
    const __u64 *arguments;
    const struct call_kind *kind;
};

/* A handler returns one of these, or an errno to fail with. */
enum { CALL_PROCEEDS = 0, CALL_SUCCEEDED = -1, CALL_WAS_ANSWERED = -2 };

/* In a call_kind, the index of an argument. Zero means that the call has no such argument. */
#define ARGUMENT(index) ((index) + 1)

/* Which arguments name a file. With no `folder` a path starts in the current one, and with no `path` the
 * descriptor in `folder` is itself the file. */
struct file_arguments {
    int folder, path;
};

struct call_kind {
    const char *name; /* Linux's */
    int (*handle)(const struct call *call);
    /* What it asks for, or what the names of all that it may ask for start with. NULL stops it under any
     * profile. */
    const char *operation;
    struct file_arguments file, destination;
    int flags;
    bool keeps_link; /* it acts on a link at the end of the path, whatever the flags */

    /* Unless `mask` is 0, only calls where (the argument & mask) == value are stopped. */
    struct {
        int argument;
        uint64_t mask, value;
    } only_if;
};

/* Each ends with a row of zeros. */
extern const struct call_kind file_calls[], network_calls[], process_calls[];

/* The value of an ARGUMENT(), or 0 where the call has none. */
uint64_t call_argument(const struct call *call, int argument);

/* The verdict, with nothing logged. */
bool call_is_allowed(const struct call *call, const struct request *request);
/* CALL_PROCEEDS, or EPERM once the denial is logged. */
int call_check(const struct call *call, const struct request *request);
/* How another process stands to the caller, as a request's `targets`. 0 if there is none. */
unsigned call_targets(const struct call *call, pid_t other);
