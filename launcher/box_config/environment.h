/* A box's variables, built from nothing, and the files that they name. */
#pragma once

#include "launcher/box_config/box_request.h"
#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"
#include "launcher/scan/report.h"
#include "launcher/tools/user_settings.h"
#include "lib/base/json.h"
#include "lib/base/places.h"

/* `ready` is the proxy's message, or NULL for a box that has none. */
void environment_plan(struct box_plan *plan, const struct boundary *boundary,
                      const struct box_request *request, const cJSON *ready, const struct scan_report *report,
                      const struct user_settings *tools);

/* Adds the variables that the user asked for with --env, as NAME=VALUE. Refuses one that is or holds a key,
 * and leaves out the name of a stored key, since the box gets its placeholder. */
MUST_CHECK bool environment_take_passed(const struct places *places, const struct strings *passed,
                                        struct strings *assignments, struct error *error);
