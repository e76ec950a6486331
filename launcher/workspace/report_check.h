/* The watchdog reads hostile files, so its report is held to what a scan of the scope could have found. */
#pragma once

#include "launcher/scan/report.h"
#include "launcher/scan/scope.h"
#include "lib/ipc/message.h"

/* Takes a `scanned` message, less each path that is not normal or lies where it may not. */
void scan_report_take(struct scan_report *report, const struct message *scanned, const struct scope *scope);
/* Settings that a rule keeps read-only take no change, however harmless. `rights` may be NULL. */
void scan_report_follow_rules(struct scan_report *report, const struct rights *rights);
void scan_report_free(struct scan_report *report);
