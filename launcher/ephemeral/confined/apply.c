#include "launcher/ephemeral/confined/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launcher/ephemeral/confined/entry.h"
#include "launcher/ephemeral/confined/obstacles.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

/* Each step acts in the open folder of its change, and returns an obstacle or NULL. */
typedef const char *step(const struct changes *changes, const struct change *change, int folder);

static const char *name_failure(void)
{
    static const struct {
        int number;
        const char *obstacle;
    } causes[] = {{ENOENT, "its folder is gone"},
                  {ENOTDIR, "its folder is now a link or a file"},
                  {ELOOP, "its folder is now a link or a file"},
                  {ENOTEMPTY, "it holds files that stay"},
                  {EEXIST, CHANGED_OUTSIDE}};

    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].number == errno)
            return causes[i].obstacle;
    return strerror(errno);
}

/* Looks once more, at the last moment. Removing one name of a file touches its others. */
static bool is_still(int folder, const char *name, const struct stamp *expected)
{
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT && !expected->mode;

    struct stamp found = stamp_of(&status);
    return stamp_resembles(&found, expected);
}

static const char *remove_entry(const struct changes *changes, const struct change *change, int folder)
{
    const char *name = path_name(change->path);

    if (!is_still(folder, name, &change->then))
        return CHANGED_OUTSIDE;
    if (unlinkat(folder, name, S_ISDIR(change->then.mode) ? AT_REMOVEDIR : 0) == 0)
        return NULL;
    /* To git a folder is nothing but what it holds, such as a branch that the user has made. */
    return errno == ENOTEMPTY && change->repository_size && !change->now.mode ? NULL : name_failure();
}

static const char *write_folder(const struct changes *changes, const struct change *change, int folder)
{
    const char *name = path_name(change->path);
    mode_t mode = entry_safe_mode((mode_t)change->now.mode);
    bool done = S_ISDIR(change->then.mode)
        ? fchmodat(folder, name, (mode & ACCESSPERMS) | (change->then.mode & (S_ISGID | S_ISVTX)),
                   AT_SYMLINK_NOFOLLOW)
            == 0
        : entry_copy(NULL, mode, folder, name);

    return done ? NULL : name_failure();
}

/* As far as this user may, a file that is replaced keeps its owner and group. */
static bool pass_on_owner(int folder, const char *name, const char *draft)
{
    struct stat status;

    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0
        && (fchownat(folder, draft, status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW) == 0
            || fchownat(folder, draft, (uid_t)-1, status.st_gid, AT_SYMLINK_NOFOLLOW) == 0);
}

/* The draft has the same name at each attempt, so one that SIGKILL leaves is cleared by the next. */
static const char *write_file(const struct changes *changes, const struct change *change, int folder)
{
    const char *name = path_name(change->path), *obstacle = NULL;
    char *source = change_source(changes, change), *draft = format_string(".airlock-%s", changes->run->id);

    unlinkat(folder, draft, 0);
    if (entry_copy(source, (mode_t)change->now.mode, folder, draft)) {
        struct stamp copied = entry_stamp(source);

        pass_on_owner(folder, name, draft);
        if (!stamp_equals(&copied, &change->now))
            obstacle = "the copy changed after it was listed";
        else if (!is_still(folder, name, change_removes(change) ? &(struct stamp){0} : &change->then))
            obstacle = CHANGED_OUTSIDE;
        else if (renameat(folder, draft, folder, name) != 0)
            obstacle = name_failure();
    } else {
        obstacle = name_failure();
    }
    if (obstacle)
        unlinkat(folder, draft, 0);
    free(draft);
    free(source);
    return obstacle;
}

/* Git removes a folder of objects once it has packed them. */
static int open_folder_of(const struct change *change, const char *path)
{
    int folder = path_open_parent(path);

    if (folder >= 0 || errno != ENOENT || !change->is_object
        || strlen(path) <= change->git_folder_size + strlen("/objects/"))
        return folder;

    char *missing = folder_of(path);
    int above = open_folder_of(change, missing);
    mkdirat(above, path_name(missing), ACCESSPERMS);
    descriptor_close(&above);
    free(missing);
    return path_open_parent(path);
}

/* A read-only folder is writable for the length of the step, and a signal waits for its end. */
static void take_step(const struct changes *changes, struct change *change, step *act)
{
    sigset_t all, earlier;
    struct stat status;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier);

    int folder = open_folder_of(change, change->path);
    bool is_opened = folder >= 0 && fstat(folder, &status) == 0 && !(status.st_mode & S_IWUSR)
        && fchmodat(folder, ".", (status.st_mode & ALLPERMS) | S_IWUSR, 0) == 0;
    change->obstacle = folder < 0 ? name_failure() : act(changes, change, folder);
    if (is_opened && fchmodat(folder, ".", status.st_mode & ALLPERMS, 0) != 0)
        tell_user("cannot make the folder of %s read-only again", change->path);
    descriptor_close(&folder);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
}

/* At every moment a repository has the objects that its refs name, and a renamed file or ref has one of its
 * two names. */
enum pass { CLEAR_THE_WAY, WRITE_OBJECTS, WRITE_FILES, REMOVE_THE_REST, PASS_COUNT };

static bool is_due(const struct change *change, enum pass pass)
{
    switch (pass) {
    case CLEAR_THE_WAY:
        return change_removes(change) && change->is_in_the_way;
    case WRITE_OBJECTS:
        return change->now.mode && (change->is_object || S_ISDIR(change->now.mode));
    case WRITE_FILES:
        return change->now.mode && !change->is_object && !S_ISDIR(change->now.mode);
    default:
        return change_removes(change) && !change->is_in_the_way;
    }
}

static void take_pass(struct changes *changes, enum pass pass)
{
    bool removes = pass == CLEAR_THE_WAY || pass == REMOVE_THE_REST;

    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[removes ? changes->count - 1 - i : i];

        if (!change->obstacle && is_due(change, pass))
            take_step(changes, change,
                      removes                         ? remove_entry
                          : S_ISDIR(change->now.mode) ? write_folder
                                                      : write_file);
    }
}

void apply_changes(struct changes *changes)
{
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        take_pass(changes, pass);
        obstacles_spread(changes);
    }
}
