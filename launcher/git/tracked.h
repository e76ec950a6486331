/* Which files git tracks. It reads the index itself, since running git would obey the repository's settings.
 * Only confined helpers do that. */
#pragma once

#include "launcher/git/checkout.h"
#include "launcher/git/index.h"
#include "lib/base/table.h"

/* Shows each entry of "index", or of a shared part of a split one. False if it is too large to read. */
bool git_checkout_read_index(const struct git_checkout *checkout, const char *name,
                             void (*on_entry)(void *owner, const struct git_index *entry), void *owner);
/* Adds those of the files and folders, named from the top, that are or hold something tracked. */
void git_list_tracked(const char *work_tree, const struct strings *names, struct strings *tracked);

/* The zero value is ready, but for `is_wanted`. */
struct tracked_files {
    bool (*is_wanted)(const void *owner, const char *name); /* files of other names count as untracked */
    const void *owner;
    struct table folders, paths; /* those whose .git has been looked for, and what was found there */
};

/* For a path with no link in it. False where the index cannot be read, as with a split one. */
bool tracked_files_have(struct tracked_files *tracked, const char *path);
void tracked_files_free(struct tracked_files *tracked);
