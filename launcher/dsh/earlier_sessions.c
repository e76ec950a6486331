#include "launcher/dsh/earlier_sessions.h"

#include <unistd.h>

#include "launcher/dsh/layer.h"
#include "launcher/os/walk.h"
#include "launcher/paths/homes.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/process.h"

/* The mark that a workspace's home gets for the sessions that are left, allocated; or NULL if there never was
 * one. It goes by the folder's time, since boxes chose the names in it. */
static char *mark_path(const struct run_paths *paths)
{
    char *folder = format_string("%s/sessions", paths->dsh_settings), *path = NULL;
    struct stat status;

    if (stat(folder, &status) == 0)
        path = format_string("%s/" HOME_RECORDS "/sessions-%jd.%ld", paths->boundary.home,
                             (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    free(folder);
    return path;
}

static bool is_due(const struct run_paths *paths)
{
    char *mark = mark_path(paths);
    bool is_missing = mark && access(mark, F_OK) != 0;

    free(mark);
    return is_missing;
}

static bool move(const struct boot *boot, struct error *error)
{
    const struct run_paths *paths = boot->paths;
    struct run_request request = {.is_offline = true, .control.captures = true, .control.is_quiet = true};
    struct run_result result;
    struct strings folders = {0};

    profile_paths("home.txt", "sessions", paths->boundary.fake_home, &folders);
    profile_paths("home.txt", "sessions", paths->boundary.home, &folders);
    for (size_t i = 0; i < folders.count; i++)
        if (access(folders.items[i], F_OK) == 0)
            strings_add(&request.box.writable, folders.items[i]);
    boot_add_node(boot, &request.box);
    strings_printf(&request.box.command, "%s/" LAYER_FOLDER "/move-sessions.mjs", paths->files);
    strings_add(&request.box.command, paths->dsh_settings);
    strings_add(&request.box.command, paths->dsh_home);

    bool done = run_in_box(paths, &request, &result, error)
        && (result.status == 0
            || fail(error, "status %d. %.*s", result.status,
                    CURSOR_FORMAT(cursor_trim(text_cursor(&result.errors)))));
    char *mark = done ? mark_path(paths) : NULL;

    done = done && (!mark || file_replace(mark, cursor_of(""), 0600, error));
    free(mark);
    strings_free(&folders);
    run_result_free(&result);
    box_request_free(&request.box);
    return done;
}

bool earlier_sessions_move(const struct boot *boot, struct error *error)
{
    const struct run_paths *paths = boot->paths;

    if (paths->has_scratch_home || !is_due(paths))
        return true;

    int lock = folder_lock(paths->dsh_home, error);
    bool done = lock >= 0 && (!is_due(paths) || move(boot, error));

    descriptor_close(&lock);
    return done
        || fail_within(
               error,
               "cannot move this workspace's sessions out of %s; none is lost, and the next start goes on",
               paths->dsh_settings);
}
