#include "launcher/paths/homes.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "certs/digest.h"
#include "launcher/os/path.h"
#include "launcher/paths/confined/set_aside.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/helper.h"

#define HOMES "homes"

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

static bool has(const char *fake_home, const char *name)
{
    char *path = format_string("%s/%s", fake_home, name);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

static void tell_what_stays(const char *fake_home)
{
    struct strings settings = {0};
    struct text found = {0};

    profile_paths("home.txt", "stays", fake_home, &settings);
    strings_sort(&settings);
    for (size_t i = 0; i < settings.count; i++)
        if (path_status(settings.items[i], &(struct stat){0}))
            text_printf(&found, " %s", settings.items[i] + strlen(fake_home) + 1);
    if (found.size)
        tell_user("these settings in %s apply to every workspace, and until now a box could change them, so "
                  "read them once:%s",
                  fake_home, found.data);
    strings_free(&settings);
    text_free(&found);
}

static bool sort_home(const char *fake_home, int lock, struct error *error)
{
    struct confinement confinement = {.writable = {(char *[]){(char *)fake_home}, 1},
                                      .copies_files = true,
                                      .walks_folders = true,
                                      .moves_files = true};

    if (!helper_do(&(struct helper_job){set_aside_run, (void *)fake_home, &confinement, {&lock, 1}}, NULL,
                   error))
        return false;
    if (has(fake_home, SET_ASIDE))
        tell_user("each workspace now has a home of its own, which gets what you put in %s.\n"
                  "Until now every box could write that folder, so what it held is set aside in\n"
                  "%s/" SET_ASIDE ". Move back what is yours.",
                  fake_home, fake_home);
    tell_what_stays(fake_home);
    return true;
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
            || ((!has(fake_home, ".dsh/sessions") || sort_home(fake_home, lock, error))
                && folder_put(fake_home, mark, &(struct text){0}, error)));
    descriptor_close(&lock);
    return done;
}
