#include "launcher/tools/home_files.h"

#include <string.h>

#include "launcher/paths/homes.h"
#include "launcher/tools/confined/home_writing.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/helper.h"

static cJSON *list_store(const char *store)
{
    struct strings names = {0};
    cJSON *paths = cJSON_CreateArray();

    if (*store)
        folder_list(store, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = format_string("%s/%s", store, names.items[i]);

        cJSON_AddItemToArray(paths, cJSON_CreateString(path));
        free(path);
    }
    strings_free(&names);
    return paths;
}

static cJSON *list_wanted(const struct user_settings *settings, const struct boundary *boundary)
{
    cJSON *wanted = cJSON_CreateObject();

    for (size_t i = 0; i < settings->file_count; i++) {
        const struct settings_file *file = &settings->files[i];
        char *users = format_string("%s/%s", boundary->fake_home, file->target);

        if (file->is_folder)
            cJSON_AddItemToObject(wanted, file->target, list_store(text_string(&file->content)));
        else if (file->content.size && lstat(users, &(struct stat){0}) != 0)
            cJSON_AddStringToObject(wanted, file->target, file->content.data);
        free(users);
    }
    return wanted;
}

/* Asks only whether our own names are there. A power cut can leave a file empty. */
static bool is_in_place(const char *home, const cJSON *item)
{
    char *path = format_string("%s/%s", home, item->string);
    struct stat status;
    bool is_there = path_status(path, &status) && (cJSON_IsArray(item) || status.st_size);

    for (const cJSON *link = item->child; is_there && link; link = link->next) {
        replace_string(&path, format_string("%s/%s/%s", home, item->string, path_name(link->valuestring)));
        is_there = path_status(path, &status);
    }
    free(path);
    return is_there;
}

/* Most starts find nothing to do, and start no helper. */
bool home_files_update(const struct user_settings *settings, const struct boundary *boundary,
                       struct error *error)
{
    cJSON *wanted = list_wanted(settings, boundary);
    char *record = format_string("%s/" HOME_RECORDS "/tool-settings", boundary->home);
    char *present = cJSON_PrintUnformatted(wanted);
    struct helper_job job = {home_writing_run, &(struct home_writing){boundary, record, wanted},
                             &(struct confinement){boundary->user_home,
                                                   .writable = {(char *[]){boundary->home}, 1},
                                                   .copies_files = true, .walks_folders = true}};
    bool done = path_has_content(record, cursor_of(present));

    for (const cJSON *item = wanted->child; done && item; item = item->next)
        done = is_in_place(boundary->home, item);
    done = done || helper_do(&job, NULL, error);
    cJSON_free(present);
    cJSON_Delete(wanted);
    free(record);
    return done;
}

bool home_files_is_ours(const struct user_settings *settings, const struct boundary *boundary,
                        const char *path)
{
    for (size_t i = 0; path_is_within(path, boundary->home) && i < settings->file_count; i++)
        if (strcmp(path + strlen(boundary->home) + 1, settings->files[i].target) == 0)
            return path_has_content(path, text_cursor(&settings->files[i].content));
    return false;
}
