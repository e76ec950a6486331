/* The folders in which version managers and package managers keep what they have installed. */
#pragma once

#include "launcher/plan/plan.h"
#include "launcher/tools/user_settings.h"

/* Shows the user's stores read-only, and the files above the workspace that choose a version from them. */
void tool_stores_show(struct box_plan *plan, const struct boundary *boundary);

/* Readies the box's home, so that a tool finds what the user has installed and can add to it there. */
void tool_stores_join_home(struct box_plan *plan, const struct boundary *boundary,
                           struct user_settings *settings);
