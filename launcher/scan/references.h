/* What the workspace's repositories say of other files, so that the launcher need not read them. */
#pragma once

#include "launcher/scan/findings.h"
#include "launcher/scan/report.h"

/* For a report that has its `git`. Fills `tracked`, `worktrees`, and all from `repository` on. `box_home` is
 * what ~ means to the box's git. */
void references_list(struct scan_report *report, const struct scan *first, const char *box_home);
