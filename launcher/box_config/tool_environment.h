/* The variables and files through which the user's tools work in a box as they do outside. */
#pragma once

#include "launcher/plan/plan.h"
#include "launcher/tools/user_settings.h"
#include "lib/base/json.h"

/* For a plan that has PATH and its temp folder. `keys` and `placeholders` are as in registry_logins.h, or
 * NULL. */
void tool_environment_plan(struct box_plan *plan, const struct user_settings *settings, const cJSON *keys,
                           const cJSON *placeholders);
/* The first program of this name that the box sees on its PATH, allocated; or NULL. */
char *tool_environment_find(const struct box_plan *plan, const char *name);
