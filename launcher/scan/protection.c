#include "launcher/scan/protection.h"

#include <string.h>

#include "launcher/sandbox/backend.h"
#include "launcher/scan/placeholder.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

/* Seatbelt's profile must stay small, and so must the number of mounts. */
enum { REPOSITORY_LIMIT = 24, MEDIATED_REPOSITORY_LIMIT = 256, PATHS_FOR_EACH = 8 };

struct choice {
    struct protection *protection;
    const struct scan *scan;
    struct protection_terms terms;
    bool is_mediated;
    size_t limit;
};

static char *mark_of(const char *path)
{
    struct text mark = {0};

    if (*path && backend->mark_rule)
        backend->mark_rule(&mark, &(struct path_rule){(char *)path, .denied = RIGHT_WRITE});
    return text_release(&mark);
}

/* The outermost, since shorter paths come first. A bare repository may hold the workspace. */
static const char *git_folder_around(const struct choice *choice, const char *path)
{
    const struct strings *folders = &choice->protection->git.folders;
    const char *workspace = choice->scan->scope->workspace;

    for (size_t i = 0; i < folders->count; i++)
        if (path_is_within(path, folders->items[i])
            && (!path_is_within(path, workspace) || path_is_within(folders->items[i], workspace)))
            return folders->items[i];
    return NULL;
}

static void freeze(struct choice *choice, const char *path)
{
    struct protection *protection = choice->protection;
    const struct scope *scope = choice->scan->scope;
    const char *mediated = choice->is_mediated ? git_folder_around(choice, path) : NULL;
    struct stat status;
    bool can_hold = mediated || backend->guards_missing_paths
        || (path_status(path, &status) && !(S_ISLNK(status.st_mode) && scope_is_granted(scope, path)));

    if (!can_hold || protection->git.frozen.count >= choice->limit * PATHS_FOR_EACH
        || path_is_within_any(path, &protection->git.frozen))
        return;

    /* In an overlay a folder gets a new time of birth when the box first writes in it. */
    const char *anchor = choice->terms.is_of_copy && !scope_is_granted(scope, path) ? ""
        : mediated                                                                  ? mediated
                                                                                    : path;
    strings_add(&protection->git.frozen, path);
    strings_add(&protection->anchors, anchor);
    strings_adopt(&protection->marks, mark_of(anchor));
}

static void freeze_entry(struct choice *choice, const char *folder, const char *name, bool is_settings)
{
    char *path = format_string("%s/%s", folder, name);

    freeze(choice, path);
    /* The user's git writes there first, and then renames. The mediator knows that by itself. */
    if (is_settings && backend->guards_missing_paths) {
        char *lock = format_string("%s.lock", path);

        freeze(choice, lock);
        free(lock);
    }
    if (is_settings)
        strings_add(&choice->protection->git.settings, path);
    free(path);
}

static void protect_repository(struct choice *choice, const char *folder)
{
    struct strings *folders = &choice->protection->git.folders;

    if (folders->count >= choice->limit || !scan_is_live_repository(choice->scan, folder))
        return;
    strings_add(folders, folder);
    freeze_entry(choice, folder, "config", true);
    freeze_entry(choice, folder, "config.worktree", true);
    freeze_entry(choice, folder, "commondir", false);
    freeze_entry(choice, folder, "hooks", false);
}

/* Seatbelt cannot keep .git/HEAD whole. Without it git would look for a bare repository in the work tree. */
static void protect_work_tree(struct choice *choice, const char *work_tree)
{
    char *pointer = format_string("%s/.git", work_tree), *head = format_string("%s/HEAD", work_tree);
    struct stat status;

    if (scan_find(choice->scan, FINDING_GIT_POINTER, pointer))
        freeze(choice, pointer);
    if (backend->guards_missing_paths && !path_status(head, &status))
        freeze(choice, head);
    free(head);
    free(pointer);
}

/* Seatbelt judges by name, so a missing folder on the way could arrive with the file in it. */
static void freeze_first_missing(struct choice *choice, const char *path)
{
    char *folder = folder_of(path);
    struct stat status;

    if (path_status(folder, &status) || !scope_holds(choice->scan->scope, folder))
        freeze(choice, path);
    else
        freeze_first_missing(choice, folder);
    free(folder);
}

static void protect_obeyed(struct choice *choice, const struct finding *finding)
{
    struct protection *protection = choice->protection;

    if (!backend->guards_missing_paths && !choice->terms.is_for_show && !choice->terms.is_of_copy
        && !scan_is_live_repository(choice->scan, finding->path) && protection->held.count < choice->limit)
        placeholder_make(finding->path, finding->kind == FINDING_OBEYED_FOLDER, &protection->placeholders,
                         &protection->held);
    freeze_first_missing(choice, finding->path);
}

/* What lies in a git folder past the limit is checked, like the rest of that folder. */
static bool is_past_limit(const struct choice *choice, const char *path)
{
    const struct finding *folder = scan_find_above(choice->scan, FINDING_GIT_FOLDER, path);

    return folder && !path_is_within(choice->scan->scope->workspace, folder->path)
        && !strings_contain(&choice->protection->git.folders, folder->path);
}

void protection_choose(struct protection *protection, const struct scan *first, struct protection_terms terms)
{
    struct choice choice = {protection, first, terms, backend_mediates_git()};
    const struct finding *end = first->count ? first->findings + first->count : first->findings;

    choice.limit = choice.is_mediated ? MEDIATED_REPOSITORY_LIMIT : REPOSITORY_LIMIT;
    strings_add_all(&protection->git.trees, &first->scope->trees);
    for (const struct finding *finding = first->findings; finding < end; finding++)
        if (finding->kind == FINDING_GIT_FOLDER)
            protect_repository(&choice, finding->path);
    for (const struct finding *finding = first->findings; finding < end; finding++) {
        if (finding->kind == FINDING_WORK_TREE)
            protect_work_tree(&choice, finding->path);
        if (finding->kind >= FINDING_OBEYED_FILE && !is_past_limit(&choice, finding->path))
            protect_obeyed(&choice, finding);
    }
}

bool protection_holds(const struct protection *protection, const char *path)
{
    bool holds = false;

    for (size_t i = 0; !holds && i < protection->git.frozen.count; i++) {
        char *mark = path_is_within(path, protection->git.frozen.items[i])
            ? mark_of(protection->anchors.items[i])
            : NULL;

        holds = mark && strcmp(mark, protection->marks.items[i]) == 0;
        free(mark);
    }
    return holds;
}

void protection_remove_placeholders(struct protection *protection)
{
    descriptors_close(&protection->held);
    for (size_t i = protection->placeholders.count; i-- > 0;)
        placeholder_remove(protection->placeholders.items[i]);
}
