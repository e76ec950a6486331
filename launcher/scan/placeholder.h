/* Something to mount on, where git would obey a file or folder that is missing. Git reads it as empty. Runs
 * share one, and the last to end removes it. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/process/process.h"

/* Makes one, and the folders on the way; or joins one that is there. Adds those paths to `made`, and a
 * descriptor to keep open. Does nothing where something else is there. */
void placeholder_make(const char *path, bool is_folder, struct strings *made, struct descriptors *held);
/* For each of those paths, from the last. One that another run holds stays, and so does what the user has put
 * there meanwhile. */
void placeholder_remove(const char *path);
