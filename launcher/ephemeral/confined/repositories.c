#include "launcher/ephemeral/confined/repositories.h"

#include <string.h>

#include "launcher/ephemeral/confined/entry.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"

enum { PACKED_REFS_LIMIT = 1 << 30 };

static const char moved_on[] = "its repository changed outside";
static const char never_deleted[] = "applying deletes no repository";

/* Within a git folder. These are named for their content, so one that exists is never replaced or removed. */
static const char *const objects[] = {"objects",       "objects/*",     "lfs/objects",
                                      "lfs/objects/*", "sharedindex.*", NULL};
/* These only speed git up. The user's still fit, since all their objects stay; the run's may not. */
static const char *const caches[] = {"objects/info/commit-graph*", "objects/info/packs",
                                     "objects/pack/multi-pack-index*", "objects/pack/*.bitmap", NULL};

static bool had(const struct kept_run *run, struct cursor folder, const char *name)
{
    char *path = format_string("%.*s/%s", CURSOR_FORMAT(folder), name);
    bool found = inventory_find(&run->original, path).mode != 0;

    free(path);
    return found;
}

/* By its name, or by what it held: so also a bare repository, and a submodule's or worktree's folder. */
static bool is_git_folder(const struct kept_run *run, struct cursor folder)
{
    size_t size = strlen("/.git");

    return (folder.size >= size && strncasecmp(folder.data + folder.size - size, "/.git", size) == 0)
        || (had(run, folder, "HEAD")
            && (had(run, folder, "commondir") || (had(run, folder, "objects") && had(run, folder, "refs"))));
}

static void locate(const struct kept_run *run, struct change *change)
{
    const char *path = change->path;
    const char *top =
        path_is_within(path, run->workspace) ? run->workspace : run->trees.items[run->trees.count - 1];

    for (const char *slash = strchr(path + strlen(top), '/'); slash; slash = strchr(slash + 1, '/')) {
        if (is_git_folder(run, (struct cursor){path, slash - path})) {
            change->git_folder_size = slash - path;
            change->repository_size =
                change->repository_size ? change->repository_size : change->git_folder_size;
        }
    }
}

static struct cursor git_folder_of(const struct change *change)
{
    return (struct cursor){change->path, change->git_folder_size};
}

/* Its path within the git folder; empty for a change that lies in none. */
static const char *name_of(const struct change *change)
{
    return change->git_folder_size ? change->path + change->git_folder_size + 1 : "";
}

/* Whether a file of this change's git folder has changed since the start, and not to what the run has. */
static bool changed_outside(const struct kept_run *run, const struct change *change, struct cursor name)
{
    char *path = format_string("%.*s/%.*s", CURSOR_FORMAT(git_folder_of(change)), CURSOR_FORMAT(name));
    char *source = format_string("%s%s", run->copies, path);
    struct stamp then = inventory_find(&run->original, path), found = entry_stamp(path);
    bool has_changed = (S_ISREG(then.mode) || S_ISREG(found.mode)) && !stamp_equals(&then, &found)
        && !entry_has_same_content(source, path, S_IFREG);

    free(source);
    free(path);
    return has_changed;
}

/* A ref's own file outranks its line in packed-refs, so two changes of one ref need not meet in one file. */
static bool packs_ref_of_users(const struct changes *changes, const struct change *change)
{
    char *source = change_source(changes, change);
    struct text real = {0}, copy = {0};
    struct table lines = {0};
    struct cursor rest, line, object;
    bool found = false;

    path_read(change->path, PACKED_REFS_LIMIT, &real);
    path_read(source, PACKED_REFS_LIMIT, &copy);
    for (rest = text_cursor(&real); cursor_take_item(&rest, '\n', &line);)
        table_put(&lines, line, &lines);
    for (rest = text_cursor(&copy); !found && cursor_take_item(&rest, '\n', &line);)
        found = !table_get(&lines, line) && cursor_take_item(&line, ' ', &object)
            && cursor_starts_with(line, "refs/") && !cursor_contains(line, "..")
            && changed_outside(changes->run, change, line);
    table_free(&lines, NULL);
    text_free(&real);
    text_free(&copy);
    free(source);
    return found;
}

static bool has_ref_of_users(const struct changes *changes, const struct change *change)
{
    char *folder = format_string("%.*s/refs", CURSOR_FORMAT(git_folder_of(change)));
    struct inventory refs = {0};
    bool found = false;

    inventory_take(&refs, "", folder);
    inventory_sort(&refs);
    for (size_t i = 0; !found && i < refs.count; i++)
        found = changed_outside(changes->run, change,
                                cursor_of(refs.items[i].path + change->git_folder_size + 1));
    inventory_free(&refs);
    free(folder);
    return found;
}

/* `shallow` lists where history may end, and the run has kept only what its own refs need. */
static bool overrules_user(const struct changes *changes, const struct change *change, struct table *checked)
{
    const char *name = name_of(change);

    if (strcmp(name, "packed-refs") == 0)
        return packs_ref_of_users(changes, change);
    if (strcmp(name, "shallow") == 0 && has_ref_of_users(changes, change))
        return true;
    return (strcmp(name, "shallow") == 0 || path_is_within(name, "refs"))
        && !table_put(checked, git_folder_of(change), checked)
        && changed_outside(changes->run, change, cursor_of("packed-refs"));
}

/* An object that git has cleared away outside is added again: the run's commits may need it. */
static void only_add(struct change *change)
{
    bool exists = entry_stamp(change->path).mode != 0;

    if (exists && change->now.mode && strcmp(name_of(change), "objects/info/alternates") == 0) {
        change->obstacle = "it tells git to borrow objects from another repository";
    } else if (exists || !change->now.mode || name_matches_any(name_of(change), caches)) {
        change->is_dropped = true;
    } else {
        change->then = (struct stamp){0};
        change->obstacle = NULL;
    }
}

void repositories_protect(struct changes *changes)
{
    struct change *end = changes->items + changes->count;
    struct table deleted = {0}, checked = {0};

    for (struct change *change = changes->items; change < end; change++) {
        locate(changes->run, change);
        change->is_object = name_matches_any(name_of(change), objects);
        if (strcmp(name_of(change), "HEAD") == 0 && change_removes(change))
            table_put(&deleted, git_folder_of(change), change);
    }
    for (struct change *change = changes->items; change < end; change++) {
        if (table_get(&deleted, git_folder_of(change)))
            change->obstacle = never_deleted;
        else if (change->is_object)
            only_add(change);
        else if (!change->obstacle && overrules_user(changes, change, &checked))
            change->obstacle = moved_on;
    }
    table_free(&deleted, NULL);
    table_free(&checked, NULL);
}

/* Half of a commit would break a repository. New objects harm nothing, and let the user merge the run's
 * commits. Editors rewrite the index unasked, so it waits alone; so does a submodule that the run has
 * deleted. */
void repositories_hold_whole(struct changes *changes)
{
    struct table held = {0};

    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];

        if (change->repository_size && change->obstacle && change->obstacle != never_deleted
            && strcmp(name_of(change), "index") != 0)
            table_put(&held, (struct cursor){change->path, change->repository_size}, change);
    }
    for (size_t i = 0; held.count && i < changes->count; i++) {
        struct change *change = &changes->items[i];

        if (!change->obstacle && !change->is_object
            && table_get(&held, (struct cursor){change->path, change->repository_size}))
            change->obstacle = moved_on;
    }
    table_free(&held, NULL);
}
