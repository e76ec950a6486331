/* How a run's copy differs from the real trees, and which of that may be applied. They are found anew each
 * time from the inventories and the disk, so an interrupted apply just leaves fewer. */
#pragma once

#include "launcher/ephemeral/confined/kept_run.h"
#include "launcher/paths/boundary.h"

struct change {
    char *path;           /* the real one */
    struct stamp then;    /* the real entry when the run started */
    struct stamp now;     /* the entry in the copy */
    const char *obstacle; /* why it is held back, or NULL */
    bool is_in_the_way;   /* the real entry must go before a new one can be made */
    bool is_dropped;      /* only while obstacles are being found */

    /* The sizes of the starts of its path that name the outermost and the innermost of git's own folders,
     * such as WORKSPACE/.git and a submodule's within that; or 0. */
    size_t repository_size, git_folder_size;
    bool is_object;
};

/* In inventory_order(). */
struct changes {
    const struct kept_run *run;
    struct change *items;
    size_t count;
};

/* The run's copy must be closed. `boundary` is that of the real workspace. */
MUST_CHECK bool changes_find(struct changes *changes, struct kept_run *run, const struct boundary *boundary,
                             struct error *error);
size_t changes_count_held(const struct changes *changes);

/* Where the run's version lies, allocated. */
char *change_source(const struct changes *changes, const struct change *change);
/* Whether the real entry must go, rather than be replaced in one step. */
bool change_removes(const struct change *change);
