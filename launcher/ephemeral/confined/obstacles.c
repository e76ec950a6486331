#include "launcher/ephemeral/confined/obstacles.h"

#include <errno.h>
#include <string.h>

#include "launcher/ephemeral/confined/entry.h"
#include "launcher/ephemeral/confined/renames.h"
#include "launcher/ephemeral/confined/repositories.h"
#include "launcher/git/tracked.h"
#include "launcher/workspace/shared_repository.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/table.h"

static struct cursor inode_key(const struct stamp *stamp)
{
    return (struct cursor){(const char *)&stamp->inode, sizeof stamp->inode};
}

static bool is_already_so(const struct changes *changes, const struct change *change,
                          const struct stamp *found)
{
    const struct stamp *now = &change->now;

    if (!now->mode || !found->mode)
        return now->mode == found->mode;
    if (S_ISDIR(now->mode) && S_ISDIR(found->mode) && !S_ISDIR(change->then.mode))
        return true;
    if (S_ISDIR(now->mode))
        return found->mode == now->mode
            || (found->mode & (S_IFMT | ACCESSPERMS)) == entry_safe_mode((mode_t)now->mode);
    if (entry_safe_mode((mode_t)now->mode) != entry_safe_mode((mode_t)found->mode))
        return false;

    char *source = change_source(changes, change);
    bool is_same =
        now->size == found->size && entry_has_same_content(source, change->path, (mode_t)now->mode);
    free(source);
    return is_same;
}

/* `removed` has the inodes of the entries that are to go. False if there is nothing to do. */
static bool hold_against_real(const struct changes *changes, struct change *change,
                              const struct table *removed)
{
    struct stamp found = entry_stamp(change->path);

    if (!found.mode && errno == EACCES) {
        change->obstacle = "its folder is locked";
        return true;
    }
    /* On a disk that ignores case, a file that was renamed from Name to name seems to be there already. */
    struct change *twin = !change->then.mode && found.mode ? table_get(removed, inode_key(&found)) : NULL;
    if (twin) {
        twin->is_in_the_way = true;
        return true;
    }
    if (is_already_so(changes, change, &found))
        return false;
    if (!found.mode && change_removes(change))
        change->then = found;
    else if (!stamp_equals(&found, &change->then))
        change->obstacle = found.mode ? CHANGED_OUTSIDE : "it was deleted outside";
    return true;
}

static void find_conflicts(struct changes *changes)
{
    struct table removed = {0};

    /* An inode that is no longer there may have been given to a new file. */
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];

        if (change_removes(change) && entry_stamp(change->path).inode == change->then.inode)
            table_put(&removed, inode_key(&change->then), change);
    }
    for (size_t i = 0; i < changes->count; i++)
        changes->items[i].is_dropped = !hold_against_real(changes, &changes->items[i], &removed);
    table_free(&removed, NULL);
}

static void take_out_dropped(struct changes *changes)
{
    size_t kept = 0;

    for (size_t i = 0; i < changes->count; i++) {
        if (changes->items[i].is_dropped)
            free(changes->items[i].path);
        else
            changes->items[kept++] = changes->items[i];
    }
    changes->count = kept;
}

/* What becomes another kind of entry is in the way, with all that it holds. */
static void find_entries_in_the_way(struct changes *changes)
{
    const char *folder = NULL;

    for (struct change *change = changes->items; change < changes->items + changes->count; change++) {
        bool is_inside = folder && path_is_within(change->path, folder);

        change->is_in_the_way |= change_removes(change) && (change->now.mode || is_inside);
        if (change->is_in_the_way && !is_inside)
            folder = change->path;
    }
}

/* One that the repository tracks, before the run or after it, changes with the branch. The box cannot have
 * written one that was there and untracked. */
static void list_protected(const struct changes *changes, struct strings *protected)
{
    char *copy = format_string("%s%s", changes->run->copies, changes->run->workspace);
    struct strings names = {0}, tracked = {0};

    profile_words("workspace.txt", "protect", &names);
    git_list_tracked(changes->run->workspace, &names, &tracked);
    git_list_tracked(copy, &names, &tracked);
    for (size_t i = 0; i < names.count; i++)
        if (!strings_contain(&tracked, names.items[i]))
            strings_add(protected, names.items[i]);
    strings_free(&tracked);
    strings_free(&names);
    free(copy);
}

/* Linux lets a box create a protected path that is missing. A repository that is no longer the workspace's
 * would escape the search for hooks. */
static void find_forbidden(struct changes *changes, const struct boundary *boundary)
{
    char *repository = git_shared_repository(boundary);
    struct strings protected = {0};

    list_protected(changes, &protected);
    for (struct change *change = changes->items; change && change < changes->items + changes->count;
         change++) {
        struct cursor rest = cursor_of(change->path), top;

        if (!path_is_within(change->path, boundary->workspace)) {
            if (!repository || !path_is_within(change->path, repository))
                change->obstacle = "its repository is no longer the workspace's";
        } else if (cursor_skip(&rest, boundary->workspace) && cursor_skip(&rest, "/")
                   && cursor_take_item(&rest, '/', &top) && protected.count
                   && cursor_is_among(top, (const char *const *)protected.items)) {
            change->obstacle = "it is protected";
        }
    }
    strings_free(&protected);
    free(repository);
}

/* What was to go into a new folder that is held back, waits with it. */
static void hold_contents(struct changes *changes)
{
    const struct change *folder = NULL;

    for (struct change *change = changes->items; change && change < changes->items + changes->count;
         change++) {
        if (folder && path_is_within(change->path, folder->path))
            change->obstacle = folder->obstacle;
        else if (change->obstacle && S_ISDIR(change->now.mode) && !S_ISDIR(change->then.mode))
            folder = change;
    }
}

void obstacles_spread(struct changes *changes)
{
    repositories_hold_whole(changes);
    hold_contents(changes);
    renames_hold_sources(changes);
    hold_contents(changes);
}

void obstacles_find(struct changes *changes, const struct boundary *boundary)
{
    if (!changes->count)
        return;
    find_conflicts(changes);
    take_out_dropped(changes);
    repositories_protect(changes);
    take_out_dropped(changes);
    find_entries_in_the_way(changes);
    find_forbidden(changes, boundary);
    obstacles_spread(changes);
}
