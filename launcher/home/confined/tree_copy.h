/* Copies a file or a folder that someone else may have written. Links stay links, and what is neither a
 * link, a file nor a folder is left out. */
#pragma once

#include "lib/base/text.h"

struct tree_copy {
    const char *from, *to; /* with no link in them; `to` does not exist */
    bool leaves_out_keys;  /* also git's folders, whose history may hold some. The user is told of each key */
    bool goes_by_names; /* to know a key's file. Code often looks as if it held one, and cannot be spared */
};

/* A helper's job. Its owner is a tree_copy. */
bool tree_copy_run(void *owner, struct text *answer, struct error *error);
