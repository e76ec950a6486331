/* One run: a proxy, a box around one command, and the end of both. */
#pragma once

#include <stdio.h>

#include "launcher/box_config/box_request.h"
#include "launcher/run/proxy_child.h"
#include "launcher/run/result.h"

struct authorizer;

/* For a run that works on a copy. */
struct run_ending {
    void (*on_checked)(void *owner);          /* the box has ended, and the workspace has been checked */
    void (*on_told)(void *owner, int signal); /* run_to_exit() has nothing more to say */
    void *owner;
};

/* How the launcher attends to the command. */
struct run_control {
    bool captures;          /* no input, and up to 16 MB each of output and errors go to the result */
    bool is_quiet;          /* no exit summary */
    bool lingers;           /* on Linux, what the command leaves running gets a few seconds to end */
    unsigned time_limit_ms; /* then the box is killed */
};

/* Each is given the proxy's `ready` message. */
struct run_hooks {
    /* Before the box is built. More listeners may be sent on `proxy_channel`. False ends the run with
     * EXIT_BAD_INPUT. */
    bool (*on_proxy_ready)(void *owner, const cJSON *ready, int proxy_channel, struct error *error);
    /* Once the command has started. */
    void (*on_started)(void *owner, const cJSON *ready);
    void *owner;
};

/* Each part goes to the one folder that needs it. The zero value of each member is the usual choice. */
struct run_request {
    struct box_request box; /* the caller frees it */
    struct proxy_request proxy;
    bool is_offline;                     /* no proxy, no log and no way out at all */
    bool local_servers;                  /* see local_servers.h */
    const struct authorizer *authorizer; /* NULL lets each command run, with no rules */
    struct limits limits;                /* its tools are borrowed */
    struct run_control control;
    struct run_hooks hooks;
    struct run_ending ending;
};

/* run_in_box() calls it. One who keeps a descriptor open across a run calls it first. */
void run_normalise_process(void);

/* Returns once the box has ended and the log is sealed. False if the command never ran or the proxy died
 * under it: the status is then EXIT_BAD_INPUT, EXIT_NO_BOX or EXIT_CANNOT_RUN. Free the result either way.
 */
MUST_CHECK bool run_in_box(const struct run_paths *paths, const struct run_request *request,
                           struct run_result *result, struct error *error);
/* The same for a run that is all that the program does: tells the user of a failure, and returns the exit
 * status, or dies of the signal that ended the command. */
int run_to_exit(const struct run_paths *paths, const struct run_request *request);
/* Prints the profile that this request would run under, and starts nothing. */
MUST_CHECK bool run_describe(const struct run_paths *paths, const struct run_request *request, FILE *out,
                             struct error *error);
