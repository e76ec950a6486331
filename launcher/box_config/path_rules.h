/* Lays rules on a plan: what mounts can say goes into its paths, and the rest into its rights. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"
#include "launcher/scan/report.h"
#include "launcher/scan/scope.h"

struct path_rules {
    const struct boundary *boundary;
    const struct rights *rights; /* NULL for none */
    const struct strings
        *guarded; /* files of the run's that no rule can open to change, beside the boundary's */
    const struct scope *scope;
    const struct scan_report *report; /* what stays read-only whatever the rules say */
    bool is_read_only;                /* only the temp folder can be changed */
    bool is_late;                     /* the run is under way, and may have removed what a rule names */
};

/* For a plan that has been completed and not yet settled. Fails, naming the rule, if one would open what must
 * stay closed. */
MUST_CHECK bool path_rules_apply(struct box_plan *plan, const struct path_rules *rules, struct error *error);
