/* A box from the launcher's side: built and checked, then started, then ended. */
#pragma once

#include "launcher/sandbox/backend.h"

/* Begin with the zero value. */
struct box {
    const struct box_plan *plan; /* NULL while there is nothing to end */
    int channel;                 /* to the init process; see init.h */
    bool is_interactive;         /* its input and output are a terminal */
    bool lingers;                /* set before the start: what the command leaves running gets time to end */
    int listener;                /* of a BOX_CALLER, for the broker to take over; else -1 */
    int network;                 /* Linux: the one that it has made, if it is a BOX_COMMANDS; else -1 */
    int exit_watch;              /* turns readable once nothing in it runs; or -1 */
    pid_t pid;
    pid_t helper; /* the caller reaps it, once the proxy has ended */
};

struct box_setting {
    int streams[3];          /* the command's standard input, output and error */
    int proxy_channel;       /* -1 where the box has no way out, or shares that of another */
    const char *canary_file; /* exists, and is not in the plan */
    struct program_finder finder;
};

/* Builds the box for a settled plan, has the canaries tried from inside, and connects the proxy. The command
 * does not run yet. */
MUST_CHECK bool box_build(struct box *box, const struct box_plan *plan, const struct box_setting *setting,
                          struct error *error);
/* Runs the command; a BOX_COMMANDS starts to serve. */
MUST_CHECK bool box_start(struct box *box, struct error *error);
/* Passes a signal on to the command. */
void box_signal(const struct box *box, int number);
/* Ends whatever still runs, and waits for that. Call it even if box_build() failed. */
void box_end(struct box *box);
