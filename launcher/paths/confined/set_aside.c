#include "launcher/paths/confined/set_aside.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "launcher/os/path.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/process.h"

struct sorting {
    const char *fake_home;
    struct strings protected, settings; /* the paths that stay */
};

static bool holds_setting(const struct sorting *sorting, const char *folder)
{
    for (size_t i = 0; i < sorting->settings.count; i++)
        if (path_is_within(sorting->settings.items[i], folder))
            return true;
    return false;
}

/* Only a folder that can be written can be moved to another. */
static bool set_aside(const struct sorting *sorting, const char *path, mode_t mode, struct error *error)
{
    char *place = format_string("%s/" SET_ASIDE "%s", sorting->fake_home, path + strlen(sorting->fake_home));
    char *folder = folder_of(place);
    int from = path_open_parent(path);
    bool is_movable = !S_ISDIR(mode) || mode & S_IWUSR
        || fchmodat(from, path_name(path), (mode & ALLPERMS) | S_IWUSR, AT_SYMLINK_NOFOLLOW) == 0;
    bool done = folder_make(folder, error)
        && ((is_movable && renameat(from, path_name(path), AT_FDCWD, place) == 0)
            || fail_errno(error, "cannot move %s to %s; move it out of the fake home yourself", path, place));

    descriptor_close(&from);
    free(folder);
    free(place);
    return done;
}

static bool sort_folder(const struct sorting *sorting, const char *folder, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool done = count >= 0 || fail_errno(error, "cannot list %s", folder);

    for (int i = 0; i < count; i++) {
        char *path = format_string("%s/%s", folder, entries[i]->d_name);
        bool is_entry = strcmp(path_name(path), ".") != 0 && strcmp(path_name(path), "..") != 0;
        struct stat status;

        if (done && is_entry && !strings_contain(&sorting->settings, path)
            && !strings_contain(&sorting->protected, path) && path_status(path, &status))
            done = S_ISDIR(status.st_mode) && holds_setting(sorting, path)
                ? sort_folder(sorting, path, error)
                : set_aside(sorting, path, status.st_mode, error);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return done;
}

bool set_aside_run(void *fake_home, struct text *answer, struct error *error)
{
    struct sorting sorting = {fake_home};

    profile_paths("home.txt", "protect", fake_home, &sorting.protected);
    profile_paths("home.txt", "stays", fake_home, &sorting.settings);

    bool done = sort_folder(&sorting, fake_home, error);
    strings_free(&sorting.protected);
    strings_free(&sorting.settings);
    return done;
}
