#include "launcher/git/checkout.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { INDEX_LIMIT = 256 << 20, UNREADABLE_LIMIT = 1000, SHA1_SIZE = 20, SHA256_SIZE = 32 };

struct strings git_unreadable_files;

static bool read_file(const char *path, size_t limit, struct text *content)
{
    bool is_read = path_read(path, limit, content);

    if (!is_read && (errno == EACCES || errno == EPERM) && !strings_contain(&git_unreadable_files, path)
        && git_unreadable_files.count < UNREADABLE_LIMIT)
        strings_add(&git_unreadable_files, path);
    return is_read;
}

bool git_file_read(const char *folder, const char *name, struct text *content)
{
    char *path = format_string("%s/%s", folder, name);
    bool is_read = read_file(path, GIT_FILE_LIMIT, content);

    free(path);
    return is_read;
}

void git_config_read(struct git_config *config, const char *path)
{
    struct text content = {0};

    if (read_file(path, GIT_FILE_LIMIT, &content))
        git_config_parse(config, text_cursor(&content));
    text_free(&content);
}

char *git_pointer_target(const char *path)
{
    struct text content = {0};
    struct stat status;

    if (path_status(path, &status) && S_ISLNK(status.st_mode))
        return path_resolve(path, NULL, NULL);

    bool is_read = read_file(path, GIT_FILE_LIMIT, &content);
    struct cursor line = text_cursor(&content);
    cursor_skip(&line, "gitdir: ");
    while (cursor_ends_with(line, "\n") || cursor_ends_with(line, "\r"))
        line.size--;

    char *folder = folder_of(path), *target = is_read && line.size ? path_resolve_from(folder, line) : NULL;
    free(folder);
    text_free(&content);
    return target;
}

char *git_pointer_in(const char *folder, const char *name)
{
    char *path = format_string("%s/%s", folder, name), *target = git_pointer_target(path);

    free(path);
    return target;
}

void git_checkout_open_bare(struct git_checkout *checkout, const char *git_folder)
{
    char *common = git_pointer_in(git_folder, "commondir");

    *checkout =
        (struct git_checkout){NULL, copy_string(git_folder), common ? common : copy_string(git_folder)};
}

bool git_checkout_open(struct git_checkout *checkout, const char *work_tree)
{
    char *path = format_string("%s/.git", strcmp(work_tree, "/") == 0 ? "" : work_tree);
    struct stat status;
    char *git_folder = lstat(path, &status) != 0 ? NULL
        : S_ISDIR(status.st_mode)                ? path_resolve(path, NULL, NULL)
                                                 : git_pointer_target(path);

    *checkout = (struct git_checkout){0};
    if (git_folder) {
        git_checkout_open_bare(checkout, git_folder);
        checkout->work_tree = copy_string(work_tree);
    }
    free(git_folder);
    free(path);
    return checkout->work_tree != NULL;
}

bool git_checkout_open_above(struct git_checkout *checkout, const char *folder)
{
    char *above = folder_of(folder);
    bool is_found = git_checkout_open(checkout, above)
        || (strcmp(above, "/") != 0 && git_checkout_open_above(checkout, above));

    free(above);
    return is_found;
}

void git_checkout_free(struct git_checkout *checkout)
{
    free(checkout->work_tree);
    free(checkout->git_folder);
    free(checkout->common);
}

static size_t hash_size_of(const struct git_checkout *checkout)
{
    char *path = format_string("%s/config", checkout->common);
    struct git_config config = {0};

    git_config_read(&config, path);

    bool is_sha256 = cursor_equals(cursor_of(git_config_get(&config, "extensions.objectformat")), "sha256");
    git_config_free(&config);
    free(path);
    return is_sha256 ? SHA256_SIZE : SHA1_SIZE;
}

bool git_checkout_read_index(const struct git_checkout *checkout, const char *name,
                             void (*on_entry)(void *owner, const struct git_index *entry), void *owner)
{
    char *path = path_resolve_from(checkout->git_folder, cursor_of(name));
    struct text content = {0};

    errno = 0;

    bool is_whole = (path && read_file(path, INDEX_LIMIT, &content)) || errno != EFBIG;
    struct git_index index = git_index_open(text_cursor(&content), hash_size_of(checkout));
    while (git_index_next(&index))
        on_entry(owner, &index);
    git_index_free(&index);
    text_free(&content);
    free(path);
    return is_whole;
}

struct tracking {
    const struct strings *names;
    struct strings *tracked;
};

static void note_tracked(void *owner, const struct git_index *entry)
{
    const struct tracking *tracking = owner;

    for (size_t i = 0; i < tracking->names->count; i++) {
        const char *name = tracking->names->items[i];

        if (path_is_within(text_string(&entry->path), name) && !strings_contain(tracking->tracked, name))
            strings_add(tracking->tracked, name);
    }
}

void git_list_tracked(const char *work_tree, const struct strings *names, struct strings *tracked)
{
    struct git_checkout checkout;

    if (git_checkout_open(&checkout, work_tree))
        git_checkout_read_index(&checkout, "index", note_tracked, &(struct tracking){names, tracked});
    git_checkout_free(&checkout);
}
