/* A write, or a change of mode, reaches every name of a file. pnpm, uv and bun fill a project with hard links
 * into a store that the user's other projects share. So before a box runs, each file that also has a name
 * outside its tree is replaced by a copy. */
#pragma once

#include "launcher/os/walk.h"
#include "launcher/scan/scope.h"

/* Both lie in the state folder, out of every box's reach. */
struct hard_link_files {
    int record; /* of the folders that held no hard link, which need no second look while they are unchanged
                 */
    int lock;   /* held by whoever makes copies */
};

/* Tells the user if it has copied any. In a run on a copy, it looks only at the granted folders. Fills
 * `memory` for a later walk of the trees. */
MUST_CHECK bool hard_links_separate(const struct scope *scope, bool is_of_copy, struct hard_link_files files,
                                    struct walk_memory *memory, struct error *error);
