/* Bubblewrap's part in a Linux box: it makes the namespaces, and moves into the root that mounts.h lists.
 * Pure. */
#pragma once

#include "launcher/plan/plan.h"

/* `filter` is the descriptor from which bubblewrap will read the seccomp filter. */
void bubblewrap_render(const struct box_plan *plan, int filter, struct strings *words);
/* The whole profile of a settled plan, for people to read. Allocated. */
char *bubblewrap_describe(const struct box_plan *plan);
