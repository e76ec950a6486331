/* `git status` runs git in each folder that the index lists as a gitlink, whether or not it is a submodule.
 */
#pragma once

#include "launcher/git/checkout.h"
#include "lib/base/table.h"

enum { GITLINK_LIMIT = 10 * 1000 };

/* What each index held when it was last read. The zero value is empty. */
struct gitlinks {
    struct table indexes;
};

/* Adds to the work trees those of their gitlinks, and so on, as far as they lie in `trees`. False if an index
 * is too large to read, or the gitlinks are past the limit. */
bool gitlinks_follow(struct gitlinks *gitlinks, const struct strings *trees, struct strings *work_trees);
