/* Where git keeps the workspace's data out of the box's sight, and which option shows it. We do not show it
 * unasked, since whoever wrote the workspace could have it lead to any of the user's repositories. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"
#include "launcher/scan/report.h"

/* Adds nothing where the box sees it all. */
void git_advise(struct text *advice, const struct box_plan *plan, const struct boundary *boundary,
                const struct scan_report *report);
/* Adds one line: WHAT outside the box, and the option with the path. */
void git_advise_option(struct text *advice, const char *what, const char *option, const char *path,
                       const char *more);
