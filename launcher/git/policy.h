/* Which of git's settings and hooks may cross the wall, by profiles/git-settings.txt. */
#pragma once

#include "launcher/git/config.h"
#include "lib/base/string_list.h"

/* What becomes of one of the user's settings in the box. */
enum git_entry {
    GIT_STAYS_OUTSIDE,
    GIT_ENTERS,
    GIT_ENTERS_WITH_FILE,
    GIT_DRIVER_WITHHELD, /* git must fail where it would run it, or the result would differ unseen */
};

enum git_entry git_policy_entry(const struct git_setting *setting);
bool git_policy_names_file(const char *key);
bool git_policy_names_place(const char *key);
/* Errs on the side of yes. */
bool git_may_hold_credential(struct cursor text);

/* Where a settings file lies. */
struct git_place {
    const char *path;
    const struct strings *trees; /* the folders in which what the box leaves for git is checked */
    bool is_new;                 /* its repository was made during the run */
};

/* Whether the box may make this change to a settings file. If not, the error names the first setting that it
 * may not add. With `kept`, the change has been made already: what was removed does not count, and it gets
 * all the settings that may stay. */
MUST_CHECK bool git_policy_allows(struct cursor before, struct cursor after, const struct git_place *place,
                                  struct text *kept, struct error *error);
/* The key of a change that sends a plain `git push` somewhere new. Allocated; or NULL. */
char *git_policy_moved_remote(struct cursor before, struct cursor after);

/* Whether a hook does nothing but call git-lfs, in one of the forms that git-lfs writes. */
bool git_hook_is_lfs(const char *name, struct cursor content);
