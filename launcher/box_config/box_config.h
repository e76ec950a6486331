/* What every box of a run is fitted out with, once its paths are known. */
#pragma once

#include "launcher/box_config/box_request.h"
#include "launcher/box_config/path_rules.h"
#include "launcher/sandbox/box.h"
#include "launcher/tools/user_settings.h"
#include "lib/base/json.h"

/* All of it is borrowed. */
struct box_config {
    const struct box_request *request; /* for its environment and files */
    const cJSON *ready;                /* the proxy's message, or NULL for a run that has none */
    const struct strings *passed;      /* from environment_take_passed() */
    struct path_rules rules;
    const struct user_settings *tools;
};

/* Adds the platform's part, the environment and the rules, and settles the plan. Fails over a rule. */
MUST_CHECK bool box_config_complete(struct box_plan *plan, const struct box_config *config,
                                    struct error *error);
/* Tells the proxy whose sockets it gets next, and sets the plan's proxy port. */
MUST_CHECK bool box_config_choose_port(struct box_plan *plan, const struct box_config *config,
                                       int proxy_channel, struct error *error);
/* box_build(), given the streams and the channel. */
MUST_CHECK bool box_config_build(struct box *box, const struct box_plan *plan,
                                 const struct boundary *boundary, struct box_setting setting,
                                 struct error *error);
/* The file that each box must fail to read as it starts, allocated. */
char *box_config_canary_file(const struct boundary *boundary);
