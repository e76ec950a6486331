#include "launcher/home/bring_in.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "launcher/paths/homes.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/process/helper.h"

static bool make_draft(const struct boundary *boundary, struct tree_copy copy, const char *folder,
                       struct error *error)
{
    struct confinement confinement = {boundary->user_home, .walks_folders = true, .copies_files = true,
                                      .follows_paths = true};

    if (!folder_make(folder, error))
        return false;
    strings_add(&confinement.readable, copy.from);
    strings_add(&confinement.writable, folder);

    bool done = helper_do(&(struct helper_job){tree_copy_run, &copy, &confinement}, NULL, error);
    confinement_free(&confinement);
    return done;
}

static bool swap(const char *draft, const char *target, const char *aside, struct error *error)
{
    char *folder = folder_of(target);
    bool has_folder = folder_make(folder, error);

    free(folder);
    if (!has_folder)
        return false;
    if (rename(target, aside) != 0 && errno != ENOENT)
        return fail_errno(error, "cannot replace %s", target);
    if (rename(draft, target) == 0)
        return true;
    fail_errno(error, "cannot write %s", target);
    BEST_EFFORT(rename(aside, target));
    return false;
}

bool bring_in(const struct boundary *boundary, struct tree_copy copy, struct error *error)
{
    char *token = random_token();
    char *folder = format_string("%s/" HOME_RECORDS "/draft-%s", boundary->fake_home, token);
    char *draft = format_string("%s/new", folder), *aside = format_string("%s/old", folder);
    const char *target = copy.to;

    copy.to = draft;

    bool done = make_draft(boundary, copy, folder, error);

    /* A single file may have been left out. */
    if (done && access(draft, F_OK) == 0)
        done = swap(draft, target, aside, error);
    path_remove_tree(folder);
    free(aside);
    free(draft);
    free(folder);
    free(token);
    return done;
}
