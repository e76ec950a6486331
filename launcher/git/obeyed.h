/* The files that the user's git takes settings and hooks from, wherever they lie. Conditions are ignored,
 * since the box can make one come true. */
#pragma once

#include "launcher/git/checkout.h"

/* Paths are resolved, and may be missing. The zero value is empty. */
struct git_obeyed {
    struct strings settings;
    struct strings hook_folders;
    struct strings hooks; /* those that exist, and what each that is a link leads to */
    struct links links;   /* on the way to all of these */

    struct strings hook_values; /* of core.hooksPath; those that are relative stay so */
    struct strings remotes;     /* that may be paths, as written */
    struct strings work_trees;  /* that core.worktree names */
};

/* Adds the files of the user's own settings, as git names them and in the order that it reads them. */
void git_user_files(const char *home, struct strings *files);
/* The user's file of this name that git reads unasked, such as "ignore". Allocated. */
char *git_user_default(const char *home, const char *name);
/* Samples and backups have a dot in their name, and each hook but one has a hyphen. */
bool git_name_may_be_hook(const char *name);
/* The path that a setting in `file` names, with ~ for `home`; allocated. A NULL `file` leaves it relative. */
char *git_setting_path(const char *value, const char *file, const char *home);

/* Adds a settings file, and all that it includes. */
void git_obeyed_add_settings(struct git_obeyed *obeyed, const char *file, const char *home);
/* Adds a repository's own settings. */
void git_obeyed_add_checkout(struct git_obeyed *obeyed, const struct git_checkout *checkout,
                             const char *home);
/* Adds the hooks that these values of core.hooksPath give a checkout, which may be zero. */
void git_obeyed_add_hooks(struct git_obeyed *obeyed, const struct git_checkout *checkout,
                          const struct strings *values);
void git_obeyed_free(struct git_obeyed *obeyed);
