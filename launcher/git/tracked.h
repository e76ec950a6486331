/* Which files git tracks. It reads the index itself, since running git would obey the repository's settings.
 */
#pragma once

#include "lib/base/string_list.h"
#include "lib/base/table.h"

/* The zero value is ready, but for `is_wanted`. */
struct tracked_files {
    bool (*is_wanted)(const void *owner, const char *name); /* files of other names count as untracked */
    const void *owner;
    struct table folders, paths; /* those whose .git has been looked for, and what was found there */
};

/* For a path with no link in it. False where the index cannot be read, as with a split one. */
bool tracked_files_have(struct tracked_files *tracked, const char *path);
void tracked_files_free(struct tracked_files *tracked);
