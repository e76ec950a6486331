/* The launcher's part while the command runs. */
#pragma once

#include "launcher/limiter/limiter.h"
#include "launcher/run/result.h"
#include "launcher/sandbox/box.h"
#include "launcher/workspace/guard.h"

/* A descriptor that the run lacks is -1. */
struct waiting {
    const struct box *box;
    const struct guard *guard;
    const struct limiter *limiter;
    int proxy_channel, broker_channel;
    int output, errors; /* what is to be captured */
    unsigned time_limit_ms;
    bool is_over_limit; /* the command has been asked to end */
};

/* Passes signals on and collects output, until the command has ended or its time is up. False if the proxy or
 * the box died first. Signals must be held. */
MUST_CHECK bool wait_for_command(struct waiting *waiting, struct run_result *result, struct error *error);
/* Collects the output that is left, and closes those two descriptors. */
void wait_finish(struct waiting *waiting, struct run_result *result);
