/* Has each tool send a key's placeholder to a registry whose rule names that key, as git does to GitHub.
 * Placeholders change with each run, so the files in the box's home only name variables. */
#pragma once

#include "launcher/plan/plan.h"
#include "launcher/tools/user_settings.h"
#include "lib/base/json.h"
#include "lib/policy/url.h"

/* The login that the registry's tool would use outside the box, or NULL. */
const struct setting *registry_login(const struct user_settings *settings, const struct registry *registry);
/* The name that an imported token gets, allocated. */
char *registry_key_name(const struct url *url);

/* `keys` leads from a registry's URL to the name of its key, and `placeholders` on from there. */
void registry_logins_add_to_files(struct user_settings *settings, const cJSON *keys);
void registry_logins_plan(struct box_plan *plan, const struct user_settings *settings, const cJSON *keys,
                          const cJSON *placeholders);
