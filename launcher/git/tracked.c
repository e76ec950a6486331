#include "launcher/git/tracked.h"

#include "launcher/git/checkout.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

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
