/* What the boxes of earlier runs, in any project, could write. */
#pragma once

#include "launcher/paths/boundary.h"

/* Whether neither the file, nor a link on the way to it, lies in a folder that has ever been a workspace or
 * is hidden from boxes. */
bool past_workspaces_exclude(const struct boundary *boundary, const char *path);
