/* Where git finds the parts of a repository: by a .git that is a folder, a link or a file, and by commondir.
 */
#pragma once

#include "launcher/git/config.h"
#include "launcher/os/path.h"

/* All paths are resolved. */
struct git_checkout {
    char *work_tree;  /* NULL for a bare repository */
    char *git_folder; /* its HEAD and index */
    char *common;     /* its objects, settings and hooks: the same folder, but for a linked worktree */
};

/* For a folder with a .git in it. False, and zero, if it has none. The folders that it names may be missing.
 */
bool git_checkout_open(struct git_checkout *checkout, const char *work_tree);
void git_checkout_open_bare(struct git_checkout *checkout, const char *git_folder);
/* The same for the nearest folder above this one that has a .git. */
bool git_checkout_open_above(struct git_checkout *checkout, const char *folder);
void git_checkout_free(struct git_checkout *checkout);

/* Where a link leads, or a file such as .git, commondir and gitdir. Allocated; NULL if it names nothing. */
char *git_pointer_target(const char *path);
/* The same for FOLDER/NAME. */
char *git_pointer_in(const char *folder, const char *name);

/* As path_read(). */
bool git_path_read(const char *path, size_t limit, struct text *content);
/* Adds the settings in a file whose path has no link in it. */
void git_config_read(struct git_config *config, const char *path);
/* Adds a small file FOLDER/NAME that is reached by no link. */
bool git_file_read(const char *folder, const char *name, struct text *content);

/* The files that these calls were refused so far, for a confined process to ask for. */
extern struct strings git_unreadable_files;
