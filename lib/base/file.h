/* Whole-file reads and safe writes. These follow links, so they are for paths that the box cannot write. */
#pragma once

#include <sys/types.h>

#include "lib/base/string_list.h"
#include "lib/base/text.h"

enum { FILE_MODE_SHARED = 0644 };

/* Adds a regular file of at most `limit` bytes to `content`. On failure errno is ENOENT only if it is
 * missing. */
MUST_CHECK bool file_read(const char *path, size_t limit, struct text *content, struct error *error);
/* The same for whatever is left to read from `fd`; `name` is for messages. */
MUST_CHECK bool file_read_descriptor(int fd, const char *name, size_t limit, struct text *content,
                                     struct error *error);
/* Whether it is a regular file that this user may run. */
bool file_is_program(const char *path);
/* Writes all, or fails with errno set. */
bool file_write_all(int fd, struct cursor content);
/* Passes on all that `from` gives until it ends, or fails with errno set. */
bool file_copy_all(int from, int to);
/* The same from a regular file to an empty one, where holes stay holes. */
bool file_copy_sparse(int from, int to);

/* Puts the whole content in place or changes nothing, even across a crash. Makes the folder. */
MUST_CHECK bool file_replace(const char *path, struct cursor content, mode_t mode, struct error *error);
/* Removes what file_replace() left in a folder when it was killed. Nobody else may be writing there. */
void folder_remove_drafts(const char *path);
/* Reads a private file, first making it from `make` if it is missing. Of several racing, all get the same. */
MUST_CHECK bool file_read_or_create(const char *path, bool (*make)(struct text *, struct error *),
                                    struct text *content, struct error *error);

/* Makes a folder and its parents, for the user alone. One that exists is fine. */
MUST_CHECK bool folder_make(const char *path, struct error *error);
/* Makes a folder, and waits until no other editor holds it; a lock file would be litter. Returns a descriptor
 * to close, or -1. */
int folder_lock(const char *path, struct error *error);
/* Adds the names in a folder, but for hidden ones, and sorts. A missing folder has none. */
void folder_list(const char *path, struct strings *names);
/* The folder that holds a path, allocated. */
char *folder_of(const char *path);
/* As file_replace(), for a file that anyone may read. Frees `content`. */
MUST_CHECK bool folder_put(const char *folder, const char *name, struct text *content, struct error *error);
