/* Which of the things that git obeys no box of a run can change. Whatever changes there is the user's doing,
 * and stands. */
#pragma once

#include "launcher/plan/plan.h"
#include "launcher/scan/scan.h"
#include "lib/process/process.h"

/* The zero value protects nothing. */
struct protection {
    struct git_paths git;
    struct strings anchors, marks; /* for each frozen path: what Linux mounts for it, and how to know that */
    struct strings placeholders;
    struct descriptors held; /* keeps another run from removing those */
};

struct protection_terms {
    bool is_of_copy;       /* nobody but the box works in the workspace */
    bool protects_nothing; /* what is checked is not a box, but the changes of an ephemeral run */
    bool is_for_show;      /* nothing may be made */
};

/* Linux can protect only what exists. So where settings name a file or a folder of hooks that is missing,
 * this puts an empty placeholder. */
void protection_choose(struct protection *protection, const struct scan *first,
                       struct protection_terms terms);
/* Whether the path has been out of every box's reach so far. */
bool protection_holds(const struct protection *protection, const char *path);
void protection_remove_placeholders(struct protection *protection);
