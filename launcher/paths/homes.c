#include "launcher/paths/homes.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "certs/digest.h"
#include "launcher/os/path.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/process.h"

#define HOMES "homes"
#define SET_ASIDE ".dsh/earlier-home"

enum { NAME_LIMIT = 24, HASH_DIGITS = 16 };

char *homes_path(const char *fake_home, const char *workspace)
{
    char hash[DIGEST_HEX_SIZE], *name = format_string("%.*s", NAME_LIMIT, path_name(workspace));

    /* The name is for people, and many scripts break on a space or a quote in $HOME. */
    for (char *byte = name; *byte; byte++)
        *byte = isalnum((uint8_t)*byte) || *byte == '-' ? *byte : '_';
    digest_hex(cursor_of(workspace), hash);

    char *path = format_string("%s/" HOMES "/%s-%.*s", fake_home, name, HASH_DIGITS, hash);
    free(name);
    return path;
}

const char *homes_name_in_own(const char *fake_home, const char *workspace, const char *path)
{
    char *own = homes_path(fake_home, workspace);
    const char *name = path + strlen(path_is_within(path, own) ? own : fake_home);
    bool is_foreign = !path_is_within(path, own) && path_is_within(name, "/" HOMES);

    free(own);
    return is_foreign ? NULL : name;
}

void homes_list_private(const char *fake_home, struct strings *paths)
{
    strings_printf(paths, "%s/" HOMES, fake_home);
    strings_printf(paths, "%s/" SET_ASIDE, fake_home);
    profile_paths("home.txt", "sessions", fake_home, paths);
}

struct sorting {
    const char *fake_home;
    struct strings protected, settings; /* the paths that stay */
    struct text kept;                   /* the names of the settings that were found */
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

static bool sort_folder(struct sorting *sorting, const char *folder, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool done = count >= 0 || fail_errno(error, "cannot list %s", folder);

    for (int i = 0; i < count; i++) {
        char *path = format_string("%s/%s", folder, entries[i]->d_name);
        bool is_entry = strcmp(path_name(path), ".") != 0 && strcmp(path_name(path), "..") != 0;
        struct stat status;

        if (strings_contain(&sorting->settings, path))
            text_printf(&sorting->kept, " %s", path + strlen(sorting->fake_home) + 1);
        else if (done && is_entry && !strings_contain(&sorting->protected, path)
                 && path_status(path, &status))
            done = S_ISDIR(status.st_mode) && holds_setting(sorting, path)
                ? sort_folder(sorting, path, error)
                : set_aside(sorting, path, status.st_mode, error);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return done;
}

static bool has(const char *fake_home, const char *name)
{
    char *path = format_string("%s/%s", fake_home, name);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

static bool sort_home(const char *fake_home, struct error *error)
{
    struct sorting sorting = {fake_home};

    profile_paths("home.txt", "protect", fake_home, &sorting.protected);
    profile_paths("home.txt", "stays", fake_home, &sorting.settings);

    bool done = sort_folder(&sorting, fake_home, error);
    if (done && has(fake_home, SET_ASIDE))
        tell_user("each workspace now has a home of its own, which gets what you put in %s.\n"
                  "Until now every box could write that folder, so what it held is set aside in\n"
                  "%s/" SET_ASIDE ". Move back what is yours.",
                  fake_home, fake_home);
    if (done && sorting.kept.size)
        tell_user("these settings in %s apply to every workspace, and until now a box could change them, so "
                  "read them once:%s",
                  fake_home, text_string(&sorting.kept));
    strings_free(&sorting.protected);
    strings_free(&sorting.settings);
    text_free(&sorting.kept);
    return done;
}

bool homes_set_aside_shared(const char *fake_home, struct error *error)
{
    static const char mark[] = HOME_RECORDS "/homes-apart";

    if (has(fake_home, mark))
        return true;

    /* Every launcher that shared the fake home made .dsh/sessions in it. */
    int lock = folder_lock(fake_home, error);
    bool done = lock >= 0
        && (has(fake_home, mark)
            || ((!has(fake_home, ".dsh/sessions") || sort_home(fake_home, error))
                && folder_put(fake_home, mark, &(struct text){0}, error)));
    descriptor_close(&lock);
    return done;
}
