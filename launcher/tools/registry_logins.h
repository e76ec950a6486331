/* Has each tool send a key's placeholder to a registry whose rule names that key, as git does to GitHub.
 * Placeholders change with each run, so the files in the box's home only name variables. */
#pragma once

#include "launcher/plan/plan.h"
#include "launcher/tools/user_settings.h"
#include "lib/base/json.h"

/* `keys` leads from a registry's URL to the name of its key, and `placeholders` on from there. */
void registry_logins_add_to_files(struct user_settings *settings, const struct boundary *boundary,
                                  const cJSON *keys);
void registry_logins_plan(struct box_plan *plan, const struct user_settings *settings, const cJSON *keys,
                          const cJSON *placeholders);
