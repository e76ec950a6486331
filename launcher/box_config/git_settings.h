/* A copy of the user's git settings for the box, less all that may hold a credential. It keeps their files
 * and conditions apart, so git in the box decides what applies, as it does outside. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"
#include "launcher/scan/report.h"

/* Adds the files to the plan, and sets the variables that lead git to them. `ours` are KEY=VALUE, and follow
 * the user's. They all count as the system's settings, which the fake home's and a repository's outrank. */
void git_user_settings_plan(struct box_plan *plan, const struct boundary *boundary,
                            const struct scan_report *report, const struct strings *ours,
                            struct text *advice);
