#include "launcher/ephemeral/confined/changes.h"

#include <fcntl.h>
#include <string.h>

#include "launcher/ephemeral/confined/entry.h"
#include "launcher/ephemeral/confined/obstacles.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

char *change_source(const struct changes *changes, const struct change *change)
{
    return format_string("%s%s", changes->run->copies, change->path);
}

bool change_removes(const struct change *change)
{
    return change->then.mode
        && (!change->now.mode || S_ISDIR(change->then.mode) != S_ISDIR(change->now.mode));
}

/* Sockets, FIFOs and an overlay's marks of deletion count as missing. */
static struct stamp if_ordinary(struct stamp stamp)
{
    return S_ISREG(stamp.mode) || S_ISDIR(stamp.mode) || S_ISLNK(stamp.mode) ? stamp : (struct stamp){0};
}

/* The box may have left a file that not even its owner can read. */
static void unlock(const char *path, struct stamp *stamp)
{
    int folder = path_open_parent(path);

    if (fchmodat(folder, path_name(path), entry_safe_mode((mode_t)stamp->mode) & ACCESSPERMS,
                 AT_SYMLINK_NOFOLLOW)
        == 0)
        *stamp = entry_stamp(path);
    descriptor_close(&folder);
}

static void add_change(struct changes *changes, const char *path, struct stamp now)
{
    struct change change = {copy_string(path), if_ordinary(inventory_find(&changes->run->original, path)),
                            if_ordinary(now)};

    if (S_ISREG(now.mode) && !(now.mode & S_IRUSR)) {
        char *source = change_source(changes, &change);

        unlock(source, &change.now);
        free(source);
    }
    if (!change.then.mode && !change.now.mode) {
        free(change.path);
        return;
    }
    changes->items = grow_array(changes->items, changes->count, sizeof change);
    changes->items[changes->count++] = change;
}

/* Whether an entry of an upper layer hides whatever lay under its path. */
static bool covers(const struct kept_run *run, const struct item *item)
{
    char *path = format_string("%s%s", run->copies, item->path);
    bool is_cover = !S_ISDIR(item->stamp.mode) || entry_is_opaque(path);

    free(path);
    return is_cover;
}

/* Goes through both in step. What a full copy lacks was deleted; what an upper layer lacks was deleted only
 * if something covers it. */
static void compare(struct changes *changes, const struct inventory *start, const struct inventory *end)
{
    const char *cover = changes->run->is_overlay ? NULL : "/";

    for (size_t i = 0, j = 0; i < start->count || j < end->count;) {
        int order = i == start->count ? 1
            : j == end->count         ? -1
                                      : inventory_order(start->items[i].path, end->items[j].path);
        const struct item *item = order < 0 ? &start->items[i] : &end->items[j];
        bool is_covered = cover && path_is_within(item->path, cover);

        if (order < 0 && is_covered)
            add_change(changes, item->path, (struct stamp){0});
        if (order > 0 || (order == 0 && !stamp_equals(&start->items[i].stamp, &item->stamp)))
            add_change(changes, item->path, item->stamp);
        if (order == 0 && !is_covered && covers(changes->run, item))
            cover = item->path;
        i += order <= 0;
        j += order >= 0;
    }
}

/* What lies in a folder that could not be searched would seem deleted. */
static bool check_whole(const struct kept_run *run, const struct inventory *end, struct error *error)
{
    for (size_t i = 0; i < run->trees.count; i++) {
        char *copy = format_string("%s%s", run->copies, run->trees.items[i]);
        bool exists = S_ISDIR(entry_stamp(copy).mode);

        free(copy);
        if (!exists)
            return fail(error, "the copy of %s is gone from %s", run->trees.items[i], run->copies);
    }
    return !end->unseen.count
        || fail(error, "the run left a folder that is nested too deeply to check; remove it from %s: %s",
                run->copies, end->unseen.items[0]);
}

bool changes_find(struct changes *changes, struct kept_run *run, const struct boundary *boundary,
                  struct error *error)
{
    struct inventory end = {0};

    *changes = (struct changes){run};
    for (size_t i = 0; i < run->trees.count; i++)
        inventory_take(&end, run->copies, run->trees.items[i]);

    bool found = check_whole(run, &end, error)
        && ((inventory_sort(&end) && inventory_sort(&run->original) && inventory_sort(&run->copied))
            || fail(error, "the inventory of %s is damaged; its files are in %s", run->id, run->copies));
    if (found) {
        compare(changes, run->is_overlay ? &run->original : &run->copied, &end);
        obstacles_find(changes, boundary);
    }
    inventory_free(&end);
    return found;
}

size_t changes_count_held(const struct changes *changes)
{
    size_t count = 0;

    for (size_t i = 0; i < changes->count; i++)
        count += changes->items[i].obstacle != NULL;
    return count;
}
