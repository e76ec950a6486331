/* What the .npmrc of the workspace, or of the box's home, changes in a plan. A box can write both, and the
 * file that they name, so a confined helper parses them. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"

/* Has `npm install --global` use the box's home, unless the file says where. */
void npmrc_plan_prefix(struct box_plan *plan, const struct boundary *boundary);
/* npm's cafile takes the place of all other roots, the proxy's too. So where one is set, npm gets a file with
 * `bundle` and, if the box can read them, the certificates of that one. */
void npmrc_plan_cafile(struct box_plan *plan, const struct boundary *boundary, struct cursor bundle);
