#include "launcher/ephemeral/confined/inventory.h"

#include <string.h>
#include <unistd.h>

#include "launcher/os/walk.h"
#include "lib/base/memory.h"

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

struct stamp stamp_of(const struct stat *status)
{
    return (struct stamp){status->st_mode, status->st_ino, status->st_size, nanoseconds(status->st_mtim),
                          nanoseconds(status->st_ctim)};
}

bool stamp_resembles(const struct stamp *a, const struct stamp *b)
{
    return a->mode == b->mode
        && (S_ISDIR(a->mode) || (a->inode == b->inode && a->size == b->size && a->modified == b->modified));
}

bool stamp_equals(const struct stamp *a, const struct stamp *b)
{
    return stamp_resembles(a, b) && (S_ISDIR(a->mode) || a->changed == b->changed);
}

struct progress {
    struct inventory *inventory;
    size_t prefix_size;
    uid_t user;
    gid_t group;
    dev_t disk;
};

static void add_folder(void *owner, const char *path, struct walk_entry *entries, size_t count)
{
    struct progress *progress = owner;
    struct inventory *inventory = progress->inventory;

    for (size_t i = 0; i < count; i++) {
        const struct stat *status = entries[i].status;
        struct stamp stamp = stamp_of(status);

        if (!stamp.mode)
            continue;
        text_add_bytes(&inventory->records, (struct cursor){(const char *)&stamp, sizeof stamp});
        text_add(&inventory->records, path + progress->prefix_size);
        text_add(&inventory->records, "/");
        text_add_bytes(&inventory->records, (struct cursor){entries[i].name, strlen(entries[i].name) + 1});
        if (!inventory->foreign
            && (status->st_uid != progress->user || status->st_gid != progress->group
                || (S_ISDIR(status->st_mode) && status->st_dev != progress->disk)))
            inventory->foreign = format_string("%s/%s", path, entries[i].name);
    }
}

static void add_unseen(void *owner, const char *path)
{
    struct progress *progress = owner;

    strings_add(&progress->inventory->unseen, path + progress->prefix_size);
}

void inventory_take(struct inventory *inventory, const char *prefix, const char *tree)
{
    char *root = format_string("%s%s", prefix, tree);
    struct stat status = {0};

    path_status(root, &status);
    walk(root,
         &(struct walk_visitor){
             add_folder, add_unseen,
             &(struct progress){inventory, strlen(prefix), geteuid(), getegid(), status.st_dev},
             .reopens_since = *prefix ? 1 : 0, .wants_status = true});
    free(root);
}

static int rank_of(char byte)
{
    return byte == '/' ? 1 : byte ? (uint8_t)byte + 1 : 0;
}

int inventory_order(const char *a, const char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return rank_of(*a) - rank_of(*b);
}

static int compare_items(const void *a, const void *b)
{
    return inventory_order(((const struct item *)a)->path, ((const struct item *)b)->path);
}

bool inventory_sort(struct inventory *inventory)
{
    struct cursor rest = text_cursor(&inventory->records), stamp, path;

    if (inventory->items)
        return true;
    for (; rest.size; inventory->count++) {
        if (!cursor_take(&rest, sizeof(struct stamp), &stamp) || !cursor_take_item(&rest, '\0', &path)
            || !cursor_starts_with(path, "/"))
            return false;
        inventory->items = grow_array(inventory->items, inventory->count, sizeof *inventory->items);
        inventory->items[inventory->count].path = path.data;
        memcpy(&inventory->items[inventory->count].stamp, stamp.data, stamp.size);
    }
    if (inventory->items)
        qsort(inventory->items, inventory->count, sizeof *inventory->items, compare_items);
    return true;
}

struct stamp inventory_find(const struct inventory *inventory, const char *path)
{
    const struct item *item = inventory->count
        ? bsearch(&(struct item){path}, inventory->items, inventory->count, sizeof *item, compare_items)
        : NULL;

    return item ? item->stamp : (struct stamp){0};
}

void inventory_free(struct inventory *inventory)
{
    text_free(&inventory->records);
    free(inventory->items);
    strings_free(&inventory->unseen);
    free(inventory->foreign);
    *inventory = (struct inventory){0};
}
