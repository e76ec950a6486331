/* Where the workspaces' homes lie in the fake home, and the step from the one home that all boxes shared. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/string_list.h"

/* Our own records, in the fake home and in each workspace's. No box can write there. */
#define HOME_RECORDS ".dsh/.airlock"

/* The home of the workspace at this real path, allocated. */
char *homes_path(const char *fake_home, const char *workspace);
/* For a path in the fake home or in this workspace's home, the end of it that follows that folder. NULL for
 * one in another workspace's home. */
const char *homes_name_in_own(const char *fake_home, const char *workspace, const char *path);
/* Adds the folders of the fake home that hold the work of boxes. Some may be missing. */
void homes_list_private(const char *fake_home, struct strings *paths);

/* Call it before any home is made. Once for each fake home that boxes could write, sets aside what they may
 * have left there. It only renames, and the next call completes one that was interrupted. */
MUST_CHECK bool homes_set_aside_shared(const char *fake_home, struct error *error);
