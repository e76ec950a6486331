/* The broker: a child of the launcher, outside every box, that starts dsh's commands in boxes beside dsh's.
 * Seatbelt does not nest, so dsh could not do that from inside. */
#pragma once

#include <stdio.h>

#include "launcher/broker/authorizer.h"
#include "launcher/broker/command_plan.h"
#include "lib/process/helper.h"

/* The zero value has nothing to end. */
struct broker {
    struct shared_namespaces shared;
    struct command_basis basis;
    const struct authorizer *authorizer;
    struct helper helper; /* once it serves, its channel is readable only if it has died */
    int listener, proxy_channel;
};

/* Makes the plan a BOX_CALLER's, before box_config_choose_port(), and gives its published ports to the
 * commands. `authorizer` may be NULL. Starts nothing. */
void broker_plan(struct broker *broker, struct box_plan *plan, const struct box_config *config,
                 const struct authorizer *authorizer);
/* Prints the profile that commands would run under. */
MUST_CHECK bool broker_describe(const struct broker *broker, FILE *out, struct error *error);

/* For dsh's box, once that is built in the shared namespaces. From here on only the broker writes to
 * `proxy_channel`, which may be -1. It holds `lifeline` open until its boxes have ended. Returns without
 * waiting. */
MUST_CHECK bool broker_start(struct broker *broker, struct box *caller, int proxy_channel, int lifeline,
                             struct error *error);
/* Waits until commands can run. `*is_bad_input` says whether a rule is why they cannot. */
MUST_CHECK bool broker_await(const struct broker *broker, bool *is_bad_input, struct error *error);
/* Returns once the commands' boxes have ended. */
void broker_dismiss(const struct broker *broker);
/* Once the proxy has ended. */
void broker_end(struct broker *broker);
