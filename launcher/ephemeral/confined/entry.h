/* One file or link in a tree that a box could write. No link is followed anywhere in a path. All set errno.
 */
#pragma once

#include "launcher/ephemeral/confined/inventory.h"

/* The zero value if it is missing, or cannot be reached. */
struct stamp entry_stamp(const char *path);
/* What a link holds, allocated; or NULL. */
char *entry_target(const char *path);
/* Whether two files, or two links, hold the same. */
bool entry_has_same_content(const char *a, const char *b, mode_t type);

/* Makes a new file, link or empty folder `name` in the open `folder`, with the permissions in `mode`. It gets
 * no setuid bit, and holes stay holes. */
bool entry_copy(const char *source, mode_t mode, int folder, const char *name);
/* The mode that entry_copy() gives, under which the owner is never locked out. */
mode_t entry_safe_mode(mode_t mode);

/* Whether a folder of an upper layer was made anew, and so hides all that the real one holds. In
 * entry_linux.c and entry_macos.c. */
bool entry_is_opaque(const char *folder);
