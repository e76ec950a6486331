/* The user's own tools, wherever they are installed; profiles/tools.txt has the rules. */
#pragma once

#include "launcher/box_config/box_request.h"
#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"

/* Shows those on PATH, those of the request, and the command itself. Sets the box's PATH. */
void tools_show(struct box_plan *plan, const struct boundary *boundary, const struct box_request *request);
