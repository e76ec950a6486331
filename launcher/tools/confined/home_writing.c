#include "launcher/tools/confined/home_writing.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/process/process.h"

enum { RECORD_LIMIT = 16 << 20, FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

/* Makes it, and those above it. Returns a descriptor to close, or -1. */
static int open_folder(const char *home, struct cursor name)
{
    int folder = open(home, FOLDER_FLAGS);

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

static bool holds(const char *path, const cJSON *file)
{
    return cJSON_IsString(file) && path_has_content(path, cursor_of(file->valuestring));
}

/* Another start may be doing the same, so the file appears in one step. Sets errno. */
static bool put(const char *home, const char *path, const cJSON *file, const cJSON *earlier)
{
    char *token = random_token();
    char *draft = format_string("%s.%s", path, token), *old = format_string("%s.old", path_name(path));
    int folder =
        open_folder(home, (struct cursor){file->string, strlen(file->string) - strlen(path_name(path))});

    if (!holds(path, file) && !holds(path, earlier))
        path_rename(path, old);

    bool is_put = folder >= 0 && path_create(draft, cursor_of(file->valuestring), 0600)
        && path_rename(draft, path_name(path));
    descriptor_close(&folder);
    free(old);
    free(draft);
    free(token);
    return is_put;
}

static bool update_file(const char *home, const cJSON *file, const cJSON *earlier, struct error *error)
{
    char *path = format_string("%s/%s", home, file->string);
    bool is_new = !cJSON_Compare(file, earlier, true);
    struct stat status;
    bool done = (!is_new && path_status(path, &status) && status.st_size) || put(home, path, file, earlier)
        || fail_errno(error, "cannot write your tools' settings to %s; remove what is in the way", path);

    free(path);
    return done;
}

/* Closes the folder. */
static void drop_stale_links(int folder, const char *store)
{
    DIR *listing = fdopendir(folder);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char target[PATH_MAX] = "";

        if (readlinkat(folder, entry->d_name, target, sizeof target - 1) > 0 && path_is_within(target, store)
            && lstat(target, &(struct stat){0}) != 0)
            unlinkat(folder, entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    else
        close(folder);
}

static void update_folder(const char *home, const cJSON *links, const cJSON *earlier)
{
    const char *any = cJSON_GetStringValue(cJSON_GetArrayItem(links->child ? links : earlier, 0));
    int folder = open_folder(home, cursor_of(links->string));

    for (const cJSON *link = links->child; folder >= 0 && link; link = link->next)
        BEST_EFFORT(symlinkat(link->valuestring, folder, path_name(link->valuestring)));
    if (folder >= 0 && any) {
        char *store = folder_of(any);

        drop_stale_links(folder, store);
        free(store);
    } else {
        descriptor_close(&folder);
    }
}

static void remove_unwanted(const struct home_writing *writing, const cJSON *earlier)
{
    for (const cJSON *file = earlier && cJSON_IsObject(earlier) ? earlier->child : NULL; file;
         file = file->next) {
        char *path = format_string("%s/%s", writing->boundary->home, file->string);
        char *users = format_string("%s/%s", writing->boundary->fake_home, file->string);

        if (!json_member(writing->wanted, file->string) && lstat(users, &(struct stat){0}) != 0
            && holds(path, file))
            path_remove(path, 0);
        free(users);
        free(path);
    }
}

bool home_writing_run(void *owner, struct text *answer, struct error *error)
{
    const struct home_writing *writing = owner;
    const char *home = writing->boundary->home;
    struct text stored = {0};
    cJSON *earlier =
        path_read(writing->record, RECORD_LIMIT, &stored) ? cJSON_Parse(text_string(&stored)) : NULL;
    char *present = cJSON_PrintUnformatted(writing->wanted);
    bool done = true;

    for (const cJSON *item = writing->wanted->child; done && item; item = item->next)
        if (cJSON_IsArray(item))
            update_folder(home, item, json_member(earlier, item->string));
        else
            done = update_file(home, item, json_member(earlier, item->string), error);
    if (done) {
        remove_unwanted(writing, earlier);
        done = file_replace(writing->record, cursor_of(present), 0600, error);
    }
    cJSON_free(present);
    cJSON_Delete(earlier);
    text_free(&stored);
    return done;
}
