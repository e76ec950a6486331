/* Follows what Seatbelt refuses a run's boxes, which only the system's log tells. A run goes on where that
 * cannot be read, as under an account that is no administrator's; its own log then says so. */
#pragma once

#include "launcher/plan/plan.h"
#include "lib/process/helper.h"

/* The zero value has not started, and the last two functions do nothing with it. */
struct denial_watch {
    char *tag; /* for the plan */
    struct helper reader;
    pid_t log;
    int for_proxy; /* the proxy's end of the reader's channel */
};

/* Returns at once. `canary_file` is what each box tries to read as it starts. */
MUST_CHECK bool denial_watch_start(struct denial_watch *watch, const struct box_plan *plan,
                                   const char *user_home, const char *canary_file, struct error *error);
/* Joins it to the proxy, and waits until no refusal will be missed. */
MUST_CHECK bool denial_watch_await(struct denial_watch *watch, int proxy_channel, struct error *error);
/* Once the boxes have ended, and before the proxy does. Adds lines for the summary. */
void denial_watch_finish(struct denial_watch *watch, struct text *lines);
