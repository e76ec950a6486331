#include "launcher/scan/git_requests.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launcher/git/checkout.h"
#include "launcher/git/policy.h"
#include "launcher/git/wrapper_files.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#define REQUEST ".request"

/* On Linux a new file would lack the mount that keeps it from the box. The lock holds the whole of it
 * meanwhile, and no reader meets the end of the old one. */
static bool replace_in_place(const char *path, struct cursor content, size_t old_size)
{
    int folder = path_open_parent(path),
        fd = openat(folder, path_name(path), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char *padded = format_string("%-*.*s", (int)old_size, CURSOR_FORMAT(content));
    bool is_replaced =
        fd >= 0 && file_write_all(fd, cursor_of(padded)) && ftruncate(fd, (off_t)content.size) == 0;

    free(padded);
    descriptor_close(&fd);
    descriptor_close(&folder);
    return is_replaced;
}

/* Takes git's own lock, and writes that before it replaces the file. */
static bool save(const struct git_place *place, struct cursor before, struct cursor after,
                 struct error *error)
{
    if (!git_policy_allows(before, after, place, NULL, error))
        return false;

    char *lock = format_string("%s.lock", place->path);
    struct stat status = {.st_mode = DEFFILEMODE};
    struct text now = {0};
    bool is_saved = false, is_renamed = false;

    path_status(place->path, &status);
    if (path_create(lock, after, status.st_mode & ACCESSPERMS)) {
        path_read(place->path, GIT_FILE_LIMIT, &now);
        if (!cursors_equal(text_cursor(&now), before))
            fail(error, "%s changed meanwhile, so the settings were not saved; try again", place->path);
        else if (!backend->guards_missing_paths && replace_in_place(place->path, after, now.size))
            is_saved = true;
        else
            is_saved = is_renamed = path_rename(lock, path_name(place->path))
                || fail_errno(error, "cannot replace %s", place->path);
        if (!is_renamed)
            path_remove(lock, 0);
    } else {
        fail_errno(error, "cannot write %s", lock);
    }
    text_free(&now);
    free(lock);
    return is_saved;
}

static bool save_draft(const struct git_paths *git, const char *folder, const char *draft, const char *name,
                       struct error *error)
{
    char *path = format_string("%s/%s", folder, name), *earlier = format_string("%s.before", name);
    struct text before = {0}, after = {0};

    git_file_read(draft, earlier, &before);

    bool is_saved = !git_file_read(draft, name, &after)
        || cursors_equal(text_cursor(&before), text_cursor(&after))
        || ((strings_contain(&git->settings, path) || fail(error, "a rule keeps %s read-only", path))
            && save(&(struct git_place){path, &git->trees}, text_cursor(&before), text_cursor(&after),
                    error));
    text_free(&before);
    text_free(&after);
    free(earlier);
    free(path);
    return is_saved;
}

/* Of two runs in one workspace, the one that renames it serves it. */
static void serve(const struct git_paths *git, const char *folder, struct cursor stem)
{
    char *request = format_string("%s/%.*s" REQUEST, folder, CURSOR_FORMAT(stem));
    char *taken = format_string("%s/%.*s.taken", folder, CURSOR_FORMAT(stem));
    char *refusal = format_string("%s/refusal", taken),
         *answered = format_string("%.*s.answered", CURSOR_FORMAT(stem));
    struct error error;

    if (path_rename(request, path_name(taken))) {
        if (!save_draft(git, folder, taken, "config", &error)
            || !save_draft(git, folder, taken, "config.worktree", &error))
            path_create(refusal, cursor_of(error.text), FILE_MODE_SHARED);
        path_rename(taken, answered);
    }
    free(answered);
    free(refusal);
    free(taken);
    free(request);
}

void git_requests_serve(const struct git_paths *git)
{
    for (size_t i = 0; i < git->folders.count; i++) {
        struct strings names = {0};

        folder_list(git->folders.items[i], &names);
        for (size_t j = 0; j < names.count; j++) {
            struct cursor name = cursor_of(names.items[j]);

            if (cursor_starts_with(name, GIT_DRAFT_PREFIX) && cursor_ends_with(name, REQUEST))
                serve(git, git->folders.items[i], cursor_take_at_most(&name, name.size - strlen(REQUEST)));
        }
        strings_free(&names);
    }
}

void git_requests_install_lfs(const struct git_paths *git, time_t since)
{
    for (size_t i = 0; i < git->folders.count; i++) {
        char *objects = format_string("%s/lfs/objects", git->folders.items[i]);
        char *hook = format_string("%s/hooks/pre-push", git->folders.items[i]);
        struct strings names = {0};
        struct stat status;

        if (lstat(objects, &status) == 0 && status.st_ctime >= since && lstat(hook, &status) != 0)
            folder_list(objects, &names);
        if (names.count)
            path_create(hook, cursor_of(GIT_LFS_HOOK), ACCESSPERMS & ~(S_IWGRP | S_IWOTH));
        strings_free(&names);
        free(hook);
        free(objects);
    }
}
