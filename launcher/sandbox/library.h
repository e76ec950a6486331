/* The box's init process is this program, and needs its libraries wherever they were installed. */
#pragma once

#include "launcher/plan/plan.h"

/* Shows one that is loaded, read-only, unless the box sees it already. */
void library_show(struct box_plan *plan, const char *name);
