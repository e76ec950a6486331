/* Makes the workspace's secrets known to the proxy and to dsh. docs/secrets.md has the design. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/scan/report.h"
#include "launcher/tools/user_settings.h"

#define SECRET_FILES_NAME "secret-files.json"

/* Has a confined helper read the files, and sends their secrets to the proxy, which must be ready. If the
 * plan is of dsh's box, gives it the files' names as SECRET_FILES_NAME, and never their content. */
MUST_CHECK bool secret_files_share(const struct boundary *boundary, const struct scan_report *report,
                                   const struct user_settings *tools, int proxy_channel,
                                   struct box_plan *plan, struct error *error);
