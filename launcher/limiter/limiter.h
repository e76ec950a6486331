/* The limiter: a confined process, outside every box, that holds a run to its limits. It is a process of
 * its own because a command can stop the launcher, as Ctrl+Z does. It tells the proxy of each limit that is
 * hit; see proxy/cli/limit_link.h. */
#pragma once

#include "launcher/limiter/disk_use.h"
#include "launcher/plan/plan.h"

/* The zero value has nothing to end. */
struct limiter {
    const struct box_plan *plan;
    pid_t launcher, box, broker;
    struct disk_use disk;
    int proxy_link[2];    /* its end and the proxy's; or -1 */
    struct helper helper; /* the sampler; its channel is readable once the run is to end, or if it has died */
    bool has_group;       /* see `struct meter` */
};

/* Before anything runs in the box. `proxy_channel` may be -1. */
MUST_CHECK bool limiter_prepare(struct limiter *limiter, const struct box_plan *plan, const char *user_home,
                                int proxy_channel, struct error *error);
/* `broker` may be 0. Neither may be reaped before limiter_stop(). Returns without waiting. */
MUST_CHECK bool limiter_start(struct limiter *limiter, pid_t box, pid_t broker, struct error *error);
/* Once the channel is readable. True if a limit ends the run; false if the limiter has died. */
MUST_CHECK bool limiter_take_alarm(const struct limiter *limiter, struct error *error);
/* Before the boxes are ended. Returns once the proxy has been told all. */
void limiter_stop(struct limiter *limiter);
/* After they have ended. */
void limiter_free(struct limiter *limiter);
