/* Parts one name of a file from its others. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Replaces `path` in one step by a copy with its content, mode and times; or by a link to `earlier`, if that
 * is not NULL and is such a copy. `file` is what the path was seen to be. Sets errno, to ENOENT if it is that
 * file no longer. Only one process may call this at a time. */
bool private_copy_make(const char *path, const struct stat *file, const char *earlier);
