/* The `git` on a box's PATH: assets/git.sh, which runs the real one. It is a convenience, and guards nothing.
 */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"

/* For a plan that has its paths and PATH. Adds nothing where the user has no git. It prints the advice when
 * git fails. */
void git_wrapper_plan(struct box_plan *plan, const struct boundary *boundary, const char *advice);
