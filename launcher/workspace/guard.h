/* The launcher's side of the watchdog (launcher/scan/watchdog.h): it guards a workspace against what a box
 * may leave there for the user's git to run. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/scan/report.h"
#include "launcher/scan/watchdog.h"
#include "launcher/workspace/pending_check.h"
#include "lib/process/helper.h"

/* The zero value has nothing to finish. */
struct guard {
    struct scope scope;
    struct scan_report report;
    /* The last search waits for every process that holds its channel, which turns readable if the run must
     * end. */
    struct helper watchdog;
    struct pending_check pending;
    struct watchdog_task task;
    bool is_armed;
};

/* Of the task, set `terms`, `separates_hard_links` and what is to be matched. The scope is known at once. */
MUST_CHECK bool guard_start_scan(struct guard *guard, const struct boundary *boundary,
                                 struct watchdog_task task, struct error *error);
/* Waits for the report. */
MUST_CHECK bool guard_await_scan(struct guard *guard, const struct boundary *boundary, struct error *error);
/* Before anything changes the workspace. `exit_watch` is a box's, or -1; after a kill, the search waits for
 * it. Unless it `has_box`, there is only the last search. */
MUST_CHECK bool guard_arm(struct guard *guard, bool has_box, int exit_watch, struct error *error);
/* Says why the run must end. Returns false. */
bool guard_explain(const struct guard *guard, struct error *error);
/* Once every box has ended: has the last search made, and adds its lines for the user. */
void guard_finish(struct guard *guard, struct text *notes);
void guard_free(struct guard *guard);
