/* Absolute paths, where some of the folders on the way may be the box's to change. */
#pragma once

#include <sys/stat.h>

#include "lib/base/string_list.h"
#include "lib/base/text.h"

/* The links that were met on the way to a path: where each lies, and what it holds. */
struct links {
    struct strings paths, targets;
};

/* Whether `path` is `folder` or lies in it. Compares text only. */
bool path_is_within(const char *path, const char *folder);
bool path_is_within_any(const char *path, const struct strings *folders);
/* Whether it is absolute, with no empty name and no . or .. in it, so that comparing it as text is sound. */
bool path_is_normal(const char *path);
/* What follows the last slash. */
const char *path_name(const char *path);

/* The absolute path with no link or dot in it, allocated; its last parts need not exist. Adds the links that
 * it followed to `links`, which may be NULL. */
char *path_resolve(const char *path, struct links *links, struct error *error);
void links_free(struct links *links);

/* The same for a path that, unless it is absolute, starts in `folder`. NULL where there is a loop. */
char *path_resolve_from(const char *folder, struct cursor path);
/* Whether `folder` is or holds `path`, under this name or any other. */
bool path_holds(const char *folder, const char *path);

/* These follow no link anywhere in the path, and set errno. */
int path_open_parent(const char *path);
bool path_status(const char *path, struct stat *status);
/* A regular file, for reading; or -1. */
int path_open(const char *path);
/* Adds a regular file of at most `limit` bytes. */
bool path_read(const char *path, size_t limit, struct text *content);
/* Whether it is a regular file with just these bytes. */
bool path_has_content(const char *path, struct cursor content);
/* Makes a new file with all of the content, or leaves none. */
bool path_create(const char *path, struct cursor content, mode_t mode);
/* Within its folder. */
bool path_rename(const char *path, const char *new_name);
/* With the flags of unlinkat(). */
bool path_remove(const char *path, int flags);
