#include "launcher/scan/scan.h"

#include <dirent.h>
#include <string.h>

#include "launcher/git/wrapper_files.h"
#include "launcher/os/folding.h"
#include "launcher/scan/auto_run.h"
#include "launcher/scan/scan_settings.h"
#include "lib/base/memory.h"

/* Names are folded and compared in any case throughout, as a Mac's disk does. */
struct progress {
    struct scan *scan;
    const struct walk_visitor *observer;
    struct auto_run patterns;
};

static bool has_entry(const struct walk_entry *entries, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (folding_equals(entries[i].name, name))
            return true;
    return false;
}

/* Git takes any folder with these entries for a repository, whatever its name. */
static bool is_git_folder(const struct progress *progress, const char *path, const struct walk_entry *entries,
                          size_t count)
{
    return folding_equals(path_name(path), ".git")
        || (has_entry(entries, count, "HEAD")
            && (has_entry(entries, count, "commondir")
                || (has_entry(entries, count, "objects") && has_entry(entries, count, "refs"))))
        || (progress->scan->before && scan_find(progress->scan->before, FINDING_GIT_FOLDER, path));
}

static void note_hooks(void *scan, const char *path, struct walk_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        entries[i].is_skipped = true;
        if (git_name_may_be_hook(entries[i].name))
            scan_note_entry(scan, FINDING_GIT_HOOK, path, entries[i].name);
    }
}

static void note_unseen(void *scan, const char *path)
{
    scan_note(scan, FINDING_UNSEEN, path);
}

static void note_git_entry(struct progress *progress, const char *folder, struct walk_entry *entry)
{
    static const char *const bulky_names[] = {"objects", "refs", "logs", "lfs", NULL};
    struct scan *scan = progress->scan;
    bool is_named_so = folding_equals(path_name(folder), ".git");

    if (folding_equals(entry->name, "config") || folding_equals(entry->name, "config.worktree")) {
        scan_note_entry(scan, FINDING_GIT_CONFIG, folder, entry->name);
    } else if (folding_equals(entry->name, "commondir")) {
        scan_note_entry(scan, FINDING_GIT_POINTER, folder, entry->name);
    } else if (strcmp(entry->name, GIT_UNSIGNED_NOTE) == 0) {
        scan_note_entry(scan, FINDING_GIT_UNSIGNED, folder, entry->name);
    } else if (folding_equals(entry->name, "hooks") && entry->type != DT_DIR) {
        scan_note_entry(scan, FINDING_GIT_HOOK, folder, entry->name);
    } else if (folding_equals(entry->name, "hooks")) {
        char *hooks = format_string("%s/%s", folder, entry->name);

        walk(hooks,
             &(struct walk_visitor){note_hooks, note_unseen, scan,
                                    progress->scan->before ? progress->scan->before->time : 0});
        free(hooks);
    }
    entry->is_skipped = cursor_starts_with(cursor_of(entry->name), GIT_DRAFT_PREFIX)
        ? is_named_so || strstr(folder, "/.git/")
        : is_named_so && cursor_is_among(cursor_of(entry->name), bulky_names);
}

static void note_if_auto_run(struct progress *progress, const char *folder, const struct walk_entry *entry)
{
    char *path = format_string("%s/%s", folder, entry->name);

    if (auto_run_matches(&progress->patterns, path, entry->type == DT_LNK))
        scan_note(progress->scan, FINDING_AUTO_RUN, path);
    free(path);
}

static void note_folder(void *owner, const char *path, struct walk_entry *entries, size_t count)
{
    struct progress *progress = owner;
    const char *inside = path + strlen(scope_tree_of(progress->scan->scope, path));
    bool is_git = is_git_folder(progress, path, entries, count);
    bool is_installed = strstr(inside, "/node_modules/") != NULL;
    bool may_match = auto_run_may_lie_in(&progress->patterns, inside);

    if (progress->observer)
        progress->observer->on_folder(progress->observer->owner, path, entries, count);
    if (is_git)
        scan_note(progress->scan, FINDING_GIT_FOLDER, path);
    for (struct walk_entry *entry = entries; entry && entry < entries + count; entry++) {
        if (is_git)
            note_git_entry(progress, path, entry);
        if (entry->type == DT_DIR)
            continue;
        if (folding_equals(entry->name, ".git"))
            scan_note_entry(progress->scan, FINDING_GIT_POINTER, path, entry->name);
        else if (entry->type == DT_SOCK || entry->type == DT_FIFO)
            scan_note_entry(progress->scan, entry->type == DT_SOCK ? FINDING_SOCKET : FINDING_FIFO, path,
                            entry->name);
        else if (!is_installed && (may_match || auto_run_may_start(&progress->patterns, entry->name)))
            note_if_auto_run(progress, path, entry);
    }
}

static void note_unseen_folder(void *progress, const char *path)
{
    note_unseen(((struct progress *)progress)->scan, path);
}

/* A pointer leads here, so it counts as a git folder even while git is still filling it. */
static void note_git_folder(void *progress, const char *path, struct walk_entry *entries, size_t count)
{
    scan_note(((struct progress *)progress)->scan, FINDING_GIT_FOLDER, path);
    for (size_t i = 0; i < count; i++) {
        note_git_entry(progress, path, &entries[i]);
        entries[i].is_skipped = true;
    }
}

static void note_work_tree(void *progress, const char *path, struct walk_entry *entries, size_t count)
{
    if (is_git_folder(progress, path, entries, count))
        note_git_folder(progress, path, entries, count);
    for (size_t i = 0; i < count; i++) {
        if (entries[i].type != DT_DIR && folding_equals(entries[i].name, ".git"))
            scan_note_entry(((struct progress *)progress)->scan, FINDING_GIT_POINTER, path, entries[i].name);
        entries[i].is_skipped = true;
    }
}

void scan_look_into(struct scan *scan, const char *folder, bool is_work_tree)
{
    if (scope_holds(scan->scope, folder))
        walk(folder,
             &(struct walk_visitor){is_work_tree ? note_work_tree : note_git_folder, note_unseen_folder,
                                    &(struct progress){scan}, scan->before ? scan->before->time : 0});
}

static void search(struct scan *scan, const struct walk_visitor *observer)
{
    const struct scan *before = scan->before;
    const struct walk_memory *earlier = before ? &before->memory
        : scan->memory.listings.count          ? &scan->memory
                                               : NULL;
    struct progress progress = {scan, observer};
    struct walk_visitor visitor = {note_folder,
                                   note_unseen_folder,
                                   &progress,
                                   before ? before->time : 0,
                                   .remembers = earlier ? NULL : &scan->memory,
                                   .recalls = earlier};

    auto_run_load(&progress.patterns);
    for (size_t i = 0; i < scan->scope->trees.count; i++)
        walk(scan->scope->trees.items[i], &visitor);
    auto_run_free(&progress.patterns);
}

void scan_take(struct scan *scan, const struct scope *scope, struct walk_memory memory,
               const struct walk_visitor *observer)
{
    *scan = (struct scan){scope, .time = time(NULL) - 1, .memory = memory};
    search(scan, observer);
    if (scan->count && scan->findings->kind == FINDING_GIT_FOLDER
        && strcmp(scan->findings->path, scope->workspace) == 0)
        scan_note(scan, FINDING_REPOSITORY, scope->workspace);
    if (scope->shared_repository)
        scan_note(scan, FINDING_REPOSITORY, scope->shared_repository);
    scan_follow_all(scan);
    scan_index(scan);
}

void scan_take_again(struct scan *scan, const struct scan *before)
{
    *scan = (struct scan){before->scope, before};
    search(scan, NULL);
    scan_follow_all(scan);
    scan_index(scan);
}

void scan_take_checkouts(struct scan *scan, const struct scan *before, const struct strings *work_trees)
{
    *scan = (struct scan){before->scope, before};
    scan_follow_settings(scan, &(struct git_checkout){0});
    for (size_t i = 0; i < work_trees->count; i++) {
        struct git_checkout checkout;

        scan_look_into(scan, work_trees->items[i], true);
        if (!git_checkout_open(&checkout, work_trees->items[i]))
            continue;
        scan_look_into(scan, checkout.git_folder, false);
        if (strcmp(checkout.common, checkout.git_folder) != 0)
            scan_look_into(scan, checkout.common, false);
        scan_follow_settings(scan, &checkout);
        git_checkout_free(&checkout);
    }
    scan_index(scan);
}
