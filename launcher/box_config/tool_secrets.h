/* What is private inside the folders that the box sees for the user's tools. */
#pragma once

#include "launcher/plan/plan.h"

/* `top` is the real path of an installation or of a version manager's folder. What --read names stays. */
void tool_secrets_hide(struct box_plan *plan, const char *top);
