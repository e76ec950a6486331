/* The watchdog's first step. */
#pragma once

#include "launcher/scan/watchdog.h"

/* Separates hard links, scans, chooses what to protect, saves both, and sends the report. False where the run
 * cannot go on from it; there may be placeholders to remove either way. */
bool first_scan_report(const struct watchdog_task *task, int channel, struct scan *first,
                       struct protection *protection);
