#include "launcher/ephemeral/confined/listing.h"

#include <stdlib.h>
#include <string.h>

#include "launcher/ephemeral/confined/entry.h"

enum { LINE_LIMIT = 50, FOLDED_FROM = 20 };

/* A path as the user knows it. */
static void add_name(struct text *text, const struct changes *changes, struct cursor path)
{
    struct cursor inside = path;
    bool is_inside = cursor_skip(&inside, changes->run->workspace) && cursor_skip(&inside, "/");

    text_add_printable(text, is_inside ? inside : path);
}

static void add_start(struct text *text, const struct changes *changes, const struct change *change)
{
    text_printf(text, "  %-9s", !change->then.mode ? "added" : change->now.mode ? "changed" : "deleted");
    add_name(text, changes, cursor_of(change->path));
    if (S_ISDIR(change->now.mode ? change->now.mode : change->then.mode))
        text_add(text, "/");
}

void listing_add_change(struct text *text, const struct changes *changes, const struct change *change)
{
    unsigned then = (unsigned)change->then.mode, now = (unsigned)change->now.mode;

    add_start(text, changes, change);
    if (S_ISLNK(now)) {
        char *source = change_source(changes, change), *target = entry_target(source);

        text_add(text, " -> ");
        text_add_printable(text, cursor_of(target));
        free(target);
        free(source);
    } else if ((then & S_IFMT) == (now & S_IFMT) && (then & ACCESSPERMS) != (now & ACCESSPERMS)) {
        text_printf(text, "  (mode %o, was %o)", entry_safe_mode(now) & ACCESSPERMS, then & ACCESSPERMS);
    }
    if (change->obstacle)
        text_printf(text, ": %s", change->obstacle);
    text_add(text, "\n");
}

/* How many changes in a row, from `first`, lie in `folder` and share its obstacle. */
static size_t count_within(const struct changes *changes, size_t first, struct cursor folder)
{
    size_t end = first;

    while (end < changes->count && changes->items[end].obstacle == changes->items[first].obstacle
           && strncmp(changes->items[end].path, folder.data, folder.size) == 0
           && strchr("/", changes->items[end].path[folder.size]))
        end++;
    return end - first;
}

/* A repository's own files, and a large folder that came or went whole, take one line. Returns how many
 * changes the line stands for. */
static size_t add_line(struct text *text, const struct changes *changes, size_t index)
{
    const struct change *change = &changes->items[index];
    struct cursor repository = {change->path, change->repository_size};
    size_t count = count_within(changes, index, repository.size ? repository : cursor_of(change->path));

    if (repository.size && count > 1) {
        text_add(text, "  changed  ");
        add_name(text, changes, repository);
        text_printf(text, "/  (%zu of git's own files)", count);
    } else if (count > FOLDED_FROM && (!change->then.mode || !change->now.mode)) {
        add_start(text, changes, change);
        text_printf(text, "  (with %zu files and folders)", count - 1);
    } else {
        listing_add_change(text, changes, change);
        return 1;
    }
    text_printf(text, "%s%s\n", change->obstacle ? ": " : "", change->obstacle ? change->obstacle : "");
    return count;
}

void listing_add(struct text *text, const struct changes *changes, bool lists_held)
{
    size_t lines = 0, left_out = 0;

    for (size_t i = 0; i < changes->count;) {
        bool is_wanted = (changes->items[i].obstacle != NULL) == lists_held;

        if (is_wanted && lines++ < LINE_LIMIT) {
            i += add_line(text, changes, i);
        } else {
            left_out += is_wanted;
            i++;
        }
    }
    if (left_out)
        text_printf(text, "  and %zu more, which dsh-airlock --diff %s shows\n", left_out, changes->run->id);
}
