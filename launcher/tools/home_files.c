#include "launcher/tools/home_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launcher/paths/homes.h"
#include "lib/base/file.h"
#include "lib/base/json.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/process/process.h"

enum { FILE_LIMIT = 16 << 20, FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

int home_open_folder(const struct boundary *boundary, struct cursor name)
{
    int folder = open(boundary->home, FOLDER_FLAGS);

    for (struct cursor item; folder >= 0 && cursor_take_item(&name, '/', &item);) {
        char *part = cursor_copy(item);
        int above = folder;

        mkdirat(above, part, 0700);
        folder = openat(above, part, FOLDER_FLAGS);
        close(above);
        free(part);
    }
    return folder;
}

static bool holds(const char *path, const char *content)
{
    struct text present = {0};
    bool is_same =
        path_read(path, strlen(content), &present) && cursor_equals(text_cursor(&present), content);

    text_free(&present);
    return is_same;
}

static bool has_users_own(const struct boundary *boundary, const char *target)
{
    char *path = format_string("%s/%s", boundary->fake_home, target);
    struct stat status;
    bool has = lstat(path, &status) == 0;

    free(path);
    return has;
}

/* Another start may be doing the same, so the file appears in one step. Sets errno. */
static bool put(const struct boundary *boundary, const char *target, const char *earlier, const char *content)
{
    char *path = format_string("%s/%s", boundary->home, target), *token = random_token();
    char *draft = format_string("%s.%s", path, token), *old = format_string("%s.old", path_name(path));
    int folder =
        home_open_folder(boundary, (struct cursor){target, strlen(target) - strlen(path_name(path))});

    if (!holds(path, content) && !(earlier && holds(path, earlier)))
        path_rename(path, old);

    bool is_put =
        folder >= 0 && path_create(draft, cursor_of(content), 0600) && path_rename(draft, path_name(path));
    descriptor_close(&folder);
    free(old);
    free(draft);
    free(token);
    free(path);
    return is_put;
}

static bool update_file(const struct boundary *boundary, const struct settings_file *file,
                        const char *earlier, struct error *error)
{
    char *path = format_string("%s/%s", boundary->home, file->target);
    const char *content = text_string(&file->content);
    bool is_new = !earlier || strcmp(earlier, content) != 0;
    struct stat status;
    bool done = (!is_new && path_status(path, &status) && status.st_size)
        || put(boundary, file->target, earlier, content)
        || fail_errno(error, "cannot write your tools' settings to %s; remove what is in the way", path);

    free(path);
    return done;
}

static void remove_unwanted(const struct boundary *boundary, const cJSON *earlier, const cJSON *present)
{
    const cJSON *file;

    cJSON_ArrayForEach (file, earlier) {
        char *path = format_string("%s/%s", boundary->home, file->string);

        if (!json_member(present, file->string) && !has_users_own(boundary, file->string)
            && cJSON_IsString(file) && holds(path, file->valuestring))
            path_remove(path, 0);
        free(path);
    }
}

bool home_files_update(const struct user_settings *settings, const struct boundary *boundary,
                       struct error *error)
{
    char *record = format_string("%s/" HOME_RECORDS "/tool-settings", boundary->home);
    struct text stored = {0};
    cJSON *earlier =
        file_read(record, FILE_LIMIT, &stored, NULL) ? json_parse(text_cursor(&stored), NULL) : NULL;
    cJSON *present = cJSON_CreateObject();
    bool done = true;

    for (size_t i = 0; done && i < settings->file_count; i++) {
        const struct settings_file *file = &settings->files[i];

        if (!file->content.size || has_users_own(boundary, file->target))
            continue;
        cJSON_AddStringToObject(present, file->target, text_string(&file->content));
        done = update_file(boundary, file, json_string(earlier, file->target), error);
    }
    if (done)
        remove_unwanted(boundary, earlier, present);

    char *text = cJSON_PrintUnformatted(present);
    if (done && strcmp(stored.size ? stored.data : "{}", text) != 0)
        done = file_replace(record, cursor_of(text), 0600, error);
    cJSON_free(text);
    cJSON_Delete(present);
    cJSON_Delete(earlier);
    text_free(&stored);
    free(record);
    return done;
}

bool home_files_is_ours(const struct user_settings *settings, const struct boundary *boundary,
                        const char *path)
{
    for (size_t i = 0; path_is_within(path, boundary->home) && i < settings->file_count; i++)
        if (strcmp(path + strlen(boundary->home) + 1, settings->files[i].target) == 0)
            return holds(path, text_string(&settings->files[i].content));
    return false;
}

/* Closes the folder. */
static void drop_stale_links(int folder, const char *store, const struct strings *names)
{
    DIR *listing = fdopendir(folder);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char target[PATH_MAX] = "";

        if (!strings_contain(names, entry->d_name)
            && readlinkat(folder, entry->d_name, target, sizeof target - 1) > 0
            && path_is_within(target, store))
            unlinkat(folder, entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    else
        close(folder);
}

void home_link_store(const struct boundary *boundary, struct cursor name, const char *store)
{
    struct strings names = {0};
    int folder = home_open_folder(boundary, name);

    if (folder < 0)
        return;
    folder_list(store, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *target = format_string("%s/%s", store, names.items[i]);

        BEST_EFFORT(symlinkat(target, folder, names.items[i]));
        free(target);
    }
    drop_stale_links(folder, store, &names);
    strings_free(&names);
}
