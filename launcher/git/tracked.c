#include "launcher/git/tracked.h"

#include <errno.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { INDEX_LIMIT = 256 << 20, SHA1_SIZE = 20, SHA256_SIZE = 32 };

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

    bool is_whole = (path && git_path_read(path, INDEX_LIMIT, &content)) || errno != EFBIG;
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

struct reading {
    struct tracked_files *tracked;
    const char *top;
};

static void add_entry(void *owner, const struct git_index *entry)
{
    const struct reading *reading = owner;
    struct tracked_files *tracked = reading->tracked;

    if (tracked->is_wanted(tracked->owner, path_name(text_string(&entry->path)))) {
        char *path = format_string("%s/%s", reading->top, entry->path.data);

        table_put(&tracked->paths, cursor_of(path), tracked);
        free(path);
    }
}

/* Returns whether the folder is the top of a work tree. */
static bool read_repository(struct tracked_files *tracked, const char *folder)
{
    struct git_checkout checkout;

    if (!git_checkout_open(&checkout, folder))
        return false;
    git_checkout_read_index(&checkout, "index", add_entry, &(struct reading){tracked, folder});
    git_checkout_free(&checkout);
    return true;
}

bool tracked_files_have(struct tracked_files *tracked, const char *path)
{
    char *folder = folder_of(path);

    while (!table_put(&tracked->folders, cursor_of(folder), tracked) && !read_repository(tracked, folder))
        replace_string(&folder, folder_of(folder));
    free(folder);
    return table_get(&tracked->paths, cursor_of(path)) != NULL;
}

void tracked_files_free(struct tracked_files *tracked)
{
    table_free(&tracked->folders, NULL);
    table_free(&tracked->paths, NULL);
}
