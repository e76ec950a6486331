/* What no rule can open. */
#pragma once

#include "launcher/box_config/path_rules.h"

/* The most that rules can give at a path with no link in it, in a plan on which none has been laid yet. */
unsigned grant_ceiling(const struct box_plan *plan, const struct boundary *boundary, const char *path);
/* Whether a rule may show a path that the plan does not, and let it be changed if it says so. */
MUST_CHECK bool grant_check(const struct box_plan *plan, const struct path_rules *rules,
                            const struct path_rule *rule, struct error *error);
