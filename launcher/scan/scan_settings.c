#include "launcher/scan/scan_settings.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "launcher/os/folding.h"
#include "launcher/scan/scan.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

/* What settings newly name in a repository that was there, the user has set up: the box cannot. */
static void note_obeyed(struct scan *scan, const struct strings *paths, enum finding_kind kind, bool is_old)
{
    struct stat status;

    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        bool is_users = scan->before && is_old && !scan_find(scan->before, FINDING_OBEYED_FILE, path)
            && !scan_find_above(scan->before, FINDING_OBEYED_FOLDER, path);

        if (scope_holds(scan->scope, path) && path_status(path, &status))
            scan_note(scan, is_users ? FINDING_AUTO_RUN : kind, path);
    }
}

/* Where the hooks lie right in the work tree, `top`, that folder is not counted. */
static void list_obeyed(struct scan *scan, enum finding_kind kind, const struct strings *paths,
                        const char *top)
{
    for (size_t i = 0; i < paths->count; i++)
        if (scope_holds(scan->scope, paths->items[i]) && !path_is_within(top, paths->items[i]))
            scan_note(scan, kind, paths->items[i]);
}

static bool was_there(const struct scan *scan, const char *git_folder)
{
    return !scan->before || !scope_holds(scan->scope, git_folder)
        || scan_find(scan->before, FINDING_GIT_FOLDER, git_folder);
}

/* Hooks that core.worktree has moved, or that lie in a new work tree, may be the box's. */
static bool is_as_it_was(const struct scan *scan, const struct git_checkout *checkout,
                         const struct git_obeyed *own)
{
    const char *top = checkout->work_tree;
    bool is_old = !checkout->git_folder || was_there(scan, checkout->git_folder);

    if (scan->before && top && scope_holds(scan->scope, top))
        is_old = is_old && scan_find(scan->before, FINDING_WORK_TREE, top);
    for (size_t i = 0; is_old && i < own->work_trees.count; i++) {
        char *named = path_resolve(own->work_trees.items[i], NULL, NULL);

        is_old = named && top && strcmp(named, top) == 0;
        free(named);
    }
    return is_old;
}

/* A push to a folder runs the hooks there, wherever in the trees that lies, and whatever link leads to it. */
static void follow_remote(struct scan *scan, const char *top, const char *name, const char *ending)
{
    const struct scope *scope = scan->scope;
    char *named = format_string("%s/%s%s", *name == '/' ? "" : top, name, ending), *head = NULL;
    struct links links = {0};
    char *folder = path_resolve(named, &links, NULL);
    struct git_checkout checkout;
    struct text content = {0};

    for (size_t i = 0; i < links.paths.count; i++)
        if (scope_holds(scope, links.paths.items[i]) && !(folder && scope_holds(scope, folder)))
            scan_note(scan, FINDING_GIT_POINTER, links.paths.items[i]);
    if (folder && scope_holds(scope, folder) && path_read(folder, PATH_MAX, &content)
        && cursor_starts_with(text_cursor(&content), "gitdir:"))
        scan_note(scan, FINDING_GIT_POINTER, folder);
    if (folder && scope_holds(scope, folder) && access(head = format_string("%s/HEAD", folder), F_OK) == 0) {
        scan_look_into(scan, folder, true);
        git_checkout_open_bare(&checkout, folder);
        scan_follow_settings(scan, &checkout);
        git_checkout_free(&checkout);
    }
    text_free(&content);
    links_free(&links);
    free(folder);
    free(head);
    free(named);
}

static void follow_remotes(struct scan *scan, const char *top, struct strings *names)
{
    static const char *const endings[] = {"", "/.git", ".git", ".git/.git"};

    strings_sort(names);
    for (size_t i = 0; i < names->count; i++)
        for (size_t j = 0; j < COUNT_OF(endings) && (!i || strcmp(names->items[i], names->items[i - 1]) != 0);
             j++)
            follow_remote(scan, top, names->items[i], endings[j]);
}

/* Those of a new repository are not followed, since they will not stay. */
void scan_follow_settings(struct scan *scan, const struct git_checkout *checkout)
{
    const struct scope *scope = scan->scope;
    struct git_obeyed own = {0};
    const struct git_obeyed *named = checkout->git_folder ? &own : &scope->user;

    if (checkout->git_folder && was_there(scan, checkout->common))
        git_obeyed_add_checkout(&own, checkout, scope->home);
    git_obeyed_add_hooks(&own, checkout, &own.hook_values);
    git_obeyed_add_hooks(&own, checkout, &scope->user.hook_values);

    bool is_old = is_as_it_was(scan, checkout, &own);
    note_obeyed(scan, &named->settings, FINDING_GIT_CONFIG, is_old);
    note_obeyed(scan, &own.hooks, FINDING_GIT_HOOK, is_old);
    if (checkout->work_tree)
        follow_remotes(scan, checkout->work_tree, &own.remotes);
    if (!scan->before) {
        const struct strings *lists[] = {&named->settings, &named->links.paths, &own.hooks, &own.links.paths};
        const char *top = checkout->work_tree ? checkout->work_tree : scope->workspace;

        for (size_t i = 0; i < COUNT_OF(lists); i++)
            list_obeyed(scan, FINDING_OBEYED_FILE, lists[i], top);
        list_obeyed(scan, FINDING_OBEYED_FOLDER, &own.hook_folders, top);
    }
    git_obeyed_free(&own);
}

static void follow_work_tree(struct scan *scan, const char *work_tree)
{
    struct git_checkout checkout;

    if (!git_checkout_open(&checkout, work_tree))
        return;
    if (!scan->before) {
        scan_note(scan, FINDING_WORK_TREE, work_tree);
        if (scope_holds(scan->scope, checkout.common) && !scan_is_live_repository(scan, checkout.common))
            scan_note(scan, FINDING_REPOSITORY, checkout.common);
    }
    scan_follow_settings(scan, &checkout);
    git_checkout_free(&checkout);
}

/* Git may also be run in a repository that holds the workspace, and in one that has no work tree here. */
void scan_follow_all(struct scan *scan)
{
    const struct scan *first = scan->before ? scan->before : scan;
    struct git_checkout checkout = {0};

    scan_follow_settings(scan, &checkout);
    for (size_t i = 0, count = scan->count; i < count; i++) {
        char *folder = folder_of(scan->findings[i].path);

        if (folding_equals(path_name(scan->findings[i].path), ".git"))
            follow_work_tree(scan, folder);
        free(folder);
    }
    if (git_checkout_open_above(&checkout, scan->scope->workspace))
        scan_follow_settings(scan, &checkout);
    git_checkout_free(&checkout);
    for (size_t i = 0; i < first->count; i++) {
        if (first->findings[i].kind != FINDING_REPOSITORY)
            continue;
        git_checkout_open_bare(&checkout, first->findings[i].path);
        scan_follow_settings(scan, &checkout);
        git_checkout_free(&checkout);
    }
}
