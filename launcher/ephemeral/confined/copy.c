#include "launcher/ephemeral/confined/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "launcher/ephemeral/confined/entry.h"
#include "launcher/removal/confined/deleting.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/process.h"

/* The folder of the last destination, which the next one is likely to share. */
struct last_folder {
    char *path;
    int fd;
};

static int open_folder_of(const char *destination, struct last_folder *last)
{
    char *path = folder_of(destination);

    if (!last->path || strcmp(path, last->path) != 0) {
        descriptor_close(&last->fd);
        last->fd = path_open_parent(destination);
    }
    free(last->path);
    last->path = last->fd < 0 ? NULL : copy_string(path);
    free(path);
    return last->fd;
}

/* Sockets and FIFOs are left out, and so is what has gone meanwhile or what the user cannot read. Times are
 * kept, or a build would start over. */
static bool copy_item(const struct item *item, const char *destination, struct last_folder *last,
                      struct error *error)
{
    mode_t mode = (mode_t)item->stamp.mode;

    if (!S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
        return true;

    struct timespec modified = {(time_t)(item->stamp.modified / 1000000000),
                                (long)(item->stamp.modified % 1000000000)};
    int folder = open_folder_of(destination, last);
    bool copied = folder >= 0 && entry_copy(item->path, mode, folder, path_name(destination))
        && utimensat(folder, path_name(destination), (struct timespec[]){modified, modified},
                     AT_SYMLINK_NOFOLLOW)
            == 0;
    return copied || errno == ENOENT || errno == EACCES || fail_errno(error, "cannot copy %s", item->path);
}

static bool copy_items(struct inventory *inventory, const char *tree, const char *copy,
                       const struct strings *left_out, struct error *error)
{
    struct last_folder last = {NULL, -1};
    bool copied = inventory_sort(inventory) && folder_make(copy, error);

    for (size_t i = 0; copied && i < inventory->count; i++) {
        const struct item *item = &inventory->items[i];

        if (path_is_within(item->path, tree) && !path_is_within_any(item->path, left_out)) {
            char *destination = format_string("%s%s", copy, item->path + strlen(tree));

            copied = copy_item(item, destination, &last, error);
            free(destination);
        }
    }
    descriptor_close(&last.fd);
    free(last.path);
    return copied;
}

static bool copy_tree(struct kept_run *run, const char *tree, struct error *error)
{
    char *copy = format_string("%s%s", run->copies, tree);

    delete_tree(copy);

    bool copied = copy_items(&run->original, tree, copy, &(struct strings){0}, error);
    free(copy);
    return copied;
}

/* Where the copy of this file names one of the real trees, has it name that tree's copy. Returns the real
 * path that it names, allocated; or NULL. */
static char *repoint(const struct kept_run *run, const char *folder, const char *name, const char *label)
{
    enum { POINTER_LIMIT = 8192 };
    char *copy = format_string("%s%s/%s", run->copies, folder, name), *target = NULL;
    struct text content = {0};

    path_read(copy, POINTER_LIMIT, &content);

    struct cursor named = cursor_trim(text_cursor(&content));
    if (named.size && cursor_skip(&named, label))
        target = path_resolve_from(folder, named);
    if (target && cursor_starts_with(named, "/") && path_is_within_any(target, &run->trees)) {
        char *line = format_string("%s%s%s\n", label, run->copies, target);

        struct error error;

        if (!file_replace(copy, cursor_of(line), 0644, &error))
            tell_user("git will not work in the copy: %s", error.text);
        free(line);
    }
    text_free(&content);
    free(copy);
    return target;
}

/* A worktree and its repository name each other by absolute paths. */
static void join_worktree(const struct kept_run *run)
{
    char *git_folder = repoint(run, run->workspace, ".git", "gitdir: ");

    if (git_folder && path_is_within_any(git_folder, &run->trees))
        free(repoint(run, git_folder, "gitdir", ""));
    free(git_folder);
}

bool copy_trees(struct kept_run *run, const struct strings *uncloned, struct error *error)
{
    for (size_t i = 0; i < uncloned->count; i++)
        if (!copy_tree(run, uncloned->items[i], error))
            return false;
    join_worktree(run);
    for (size_t i = 0; i < run->trees.count; i++)
        inventory_take(&run->copied, run->copies, run->trees.items[i]);
    return true;
}

bool copy_home(const char *usual, const char *home, struct error *error)
{
    struct strings settings = {0}, work = {0};
    bool copied = true;

    profile_paths("home.txt", "protect", usual, &settings);
    profile_paths("home.txt", "sessions", usual, &work);
    for (size_t i = 0; copied && i < settings.count; i++) {
        char *copy = format_string("%s%s", home, settings.items[i] + strlen(usual));
        struct inventory inventory = {0};

        inventory_take(&inventory, "", settings.items[i]);
        copied = copy_items(&inventory, settings.items[i], copy, &work, error);
        inventory_free(&inventory);
        free(copy);
    }
    strings_free(&settings);
    strings_free(&work);
    return copied;
}
