/* Which paths a run's box sees, and which of them it may write. */
#pragma once

#include "launcher/box_config/box_request.h"
#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"
#include "launcher/scan/report.h"

/* Adds the system, the user's tools, the boundary and the request's paths. Also sets PATH, which follows from
 * the tools. `shared_repository` is the scope's, or NULL. */
MUST_CHECK bool layout_plan(struct box_plan *plan, const struct boundary *boundary,
                            const struct box_request *request, const char *shared_repository,
                            struct error *error);
/* After that: protects what the scan has found. */
MUST_CHECK bool layout_protect_found(struct box_plan *plan, const struct box_request *request,
                                     const struct scan_report *report, struct error *error);

/* Keeps a file that the proxy reads from being changed by the box. Fails if the way to it is the box's to
 * steer. */
MUST_CHECK bool layout_protect(struct box_plan *plan, const struct boundary *boundary, const char *path,
                               struct error *error);

/* The same for a path with no link in it. */
void layout_protect_resolved(struct box_plan *plan, const char *path);
/* Shows a path read-only, with the links that lead to it, unless it is missing, private or writable already,
 * or lies behind a link of the box's. Returns the real path, allocated, if the box sees it; else NULL. */
char *layout_show(struct box_plan *plan, const struct boundary *boundary, const char *path);
/* Hides a package manager's etc folder, but for what a table in profiles/ lists under `setting`. */
void layout_hide_settings(struct box_plan *plan, const struct boundary *boundary, const char *table,
                          const char *folder);
