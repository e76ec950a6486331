#include "launcher/box_config/layout.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "launcher/box_config/tools.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

enum { SPECIAL_FILE_LIMIT = 512 };

static enum box_kind kind_of(const struct stat *status)
{
    return S_ISDIR(status->st_mode) ? BOX_FOLDER : BOX_FILE;
}

/* Nothing can be mounted on a link, so one counts as missing. */
static void set_as_found(struct box_plan *plan, const char *path, enum box_access access)
{
    struct stat status;
    bool exists = path_status(path, &status) && !S_ISLNK(status.st_mode);

    plan_set(plan, path, access, exists ? kind_of(&status) : BOX_MISSING);
}

char *layout_show(struct box_plan *plan, const struct boundary *boundary, const char *path)
{
    struct links links = {0};
    struct stat status;
    char *real = stat(path, &status) == 0 ? boundary_trace(boundary, path, &links, NULL) : NULL;

    if (real && !boundary_is_writable(boundary, real) && plan_access(plan, real) == BOX_HIDDEN
        && !boundary_is_private(boundary, real))
        plan_set(plan, real, BOX_READ, kind_of(&status));
    if (real && (boundary_is_writable(boundary, real) || plan_access(plan, real) != BOX_HIDDEN)) {
        plan_add_links(plan, &links);
    } else {
        free(real);
        real = NULL;
    }
    links_free(&links);
    return real;
}

static void show_matches(struct box_plan *plan, const struct boundary *boundary, const char *pattern)
{
    glob_t found = {0};

    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        free(layout_show(plan, boundary, found.gl_pathv[i]));
    globfree(&found);
}

void layout_hide_settings(struct box_plan *plan, const struct boundary *boundary, const char *table,
                          const char *folder)
{
    struct strings needed = {0};

    set_as_found(plan, folder, BOX_HIDDEN);
    profile_words(table, "setting", &needed);
    for (size_t i = 0; i < needed.count; i++) {
        char *pattern = format_string("%s/%s", folder, needed.items[i]);

        show_matches(plan, boundary, pattern);
        free(pattern);
    }
    strings_free(&needed);
}

/* Programs fail on a file that they can see but not read. So its folder is hidden, and all else in it is
 * shown. */
static void leave_out(struct box_plan *plan, const struct boundary *boundary, const char *path)
{
    char *folder = folder_of(path);
    struct strings names = {0};

    if (access(path, F_OK) == 0) {
        set_as_found(plan, folder, BOX_HIDDEN);
        folder_list(folder, &names);
    }
    for (size_t i = 0; i < names.count; i++) {
        replace_string(&names.items[i], format_string("%s/%s", folder, names.items[i]));
        if (strcmp(names.items[i], path) != 0)
            free(layout_show(plan, boundary, names.items[i]));
    }
    strings_free(&names);
    free(folder);
}

static void add_system(struct box_plan *plan, const struct boundary *boundary)
{
    struct strings patterns = {0}, hidden = {0}, settings = {0}, left_out = {0};

    profile_words(backend->system_table, "read", &patterns);
    for (size_t i = 0; i < patterns.count; i++)
        show_matches(plan, boundary, patterns.items[i]);
    profile_words(backend->system_table, "hide", &hidden);
    strings_add(&hidden, boundary->user_home);
    for (size_t i = 0; i < hidden.count; i++)
        set_as_found(plan, hidden.items[i], BOX_HIDDEN);
    profile_words(backend->system_table, "settings", &settings);
    for (size_t i = 0; i < settings.count; i++)
        layout_hide_settings(plan, boundary, backend->system_table, settings.items[i]);
    profile_words(backend->system_table, "leave-out", &left_out);
    for (size_t i = 0; i < left_out.count; i++)
        leave_out(plan, boundary, left_out.items[i]);
    strings_free(&left_out);
    strings_free(&settings);
    strings_free(&patterns);
    strings_free(&hidden);
}

static void set_listed(struct box_plan *plan, const char *folder, const char *table, const char *keyword,
                       enum box_access access)
{
    struct strings names = {0};

    profile_words(table, keyword, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = format_string("%s/%s", folder, names.items[i]);

        set_as_found(plan, path, access);
        free(path);
    }
    strings_free(&names);
}

void layout_protect_resolved(struct box_plan *plan, const char *path)
{
    if (plan_access(plan, path) == BOX_WRITE)
        set_as_found(plan, path, BOX_READ);
}

/* What the repository tracks must change with the branch. */
static void protect_workspace(struct box_plan *plan, const struct scan_report *report)
{
    struct strings paths = {0};

    profile_paths("workspace.txt", "protect", plan->workspace, &paths);
    for (size_t i = 0; i < paths.count; i++)
        if (!strings_contain(&report->tracked, paths.items[i]))
            set_as_found(plan, paths.items[i], BOX_READ);
    strings_free(&paths);
}

static void add_own_folders(struct box_plan *plan, const struct boundary *boundary,
                            const struct box_request *request)
{
    bool is_for_dsh = request->runs_commands;

    for (size_t i = 0; i < boundary->hidden.count; i++)
        set_as_found(plan, boundary->hidden.items[i], BOX_HIDDEN);
    plan_set(plan, boundary->workspace, request->only_reads_workspace ? BOX_READ : BOX_WRITE, BOX_FOLDER);
    plan_set(plan, boundary->fake_home, BOX_READ, BOX_FOLDER);
    plan_set(plan, boundary->home, BOX_WRITE, BOX_FOLDER);
    plan_add_links(plan, &boundary->links);
    free(layout_show(plan, boundary, boundary->root));
    set_listed(plan, boundary->home, "home.txt", "protect", BOX_READ);
    set_listed(plan, boundary->home, "home.txt", "sessions", is_for_dsh ? BOX_WRITE : BOX_HIDDEN);
}

/* In a granted folder, the rules that open it do this. */
static void protect_git(struct box_plan *plan, const struct git_paths *git)
{
    struct stat status;

    for (size_t i = 0; i < git->frozen.count; i++) {
        const char *path = git->frozen.items[i];

        if (plan_access(plan, path) == BOX_WRITE && path_status(path, &status) && S_ISLNK(status.st_mode))
            plan_set(plan, path, BOX_READ, BOX_LINK);
        layout_protect_resolved(plan, path);
    }
}

/* Git would take a worktree that it cannot see for deleted, and prune its HEAD and index. So the box is shown
 * that something is there, and no more. */
static void mark_worktrees(struct box_plan *plan, const struct strings *pointers)
{
    struct stat status;

    for (size_t i = 0; i < pointers->count; i++) {
        char *pointer = pointers->items[i];

        if (strcmp(path_name(pointer), ".git") == 0 && plan_access(plan, pointer) == BOX_HIDDEN
            && path_status(pointer, &status) && S_ISREG(status.st_mode))
            plan_add_links(plan, &(struct links){{&pointer, 1}, {(char *[]){"outside-the-box"}, 1}});
    }
}

static bool hide_special_files(struct box_plan *plan, const struct scan_report *report, struct error *error)
{
    struct strings paths = {0};

    strings_add_all(&paths, &report->fifos);
    if (backend->exposes_sockets && backend->exposes_sockets())
        strings_add_all(&paths, &report->sockets);

    bool has_room = paths.count <= SPECIAL_FILE_LIMIT
        || fail(error, "the workspace holds more than %d sockets and FIFOs, such as %s; remove some",
                SPECIAL_FILE_LIMIT, paths.items[0]);
    for (size_t i = 0; has_room && i < paths.count; i++)
        if (plan_access(plan, paths.items[i]) != BOX_HIDDEN)
            plan_set(plan, paths.items[i], BOX_HIDDEN, BOX_SPECIAL);
    strings_free(&paths);
    return has_room;
}

static bool is_the_box_s_own(const char *path)
{
    struct strings own = {0};
    bool found = path_is_within(path, "/proc");

    profile_words(backend->system_table, "own", &own);
    for (size_t i = 0; i < own.count; i++)
        found |= path_is_within(own.items[i], path);
    strings_free(&own);
    return found;
}

static bool add_requested(struct box_plan *plan, const struct boundary *boundary, const char *name,
                          enum box_access access, struct error *error)
{
    struct links links = {0};
    struct stat status;
    char *path = boundary_trace(boundary, name, &links, error);
    bool is_fine = path && (stat(path, &status) == 0 || fail_errno(error, "cannot show %s in the box", name));

    /* The user names only what is to be read. */
    if (is_fine && access == BOX_READ && plan_access(plan, path) == BOX_HIDDEN
        && (boundary_is_private(boundary, path) || is_the_box_s_own(path)))
        is_fine = fail(error, "%s cannot be shown in the box; name just the folder that is needed", name);
    if (is_fine) {
        plan_set(plan, path, access, kind_of(&status));
        plan_add_links(plan, &links);
    }
    links_free(&links);
    free(path);
    return is_fine;
}

bool layout_plan(struct box_plan *plan, const struct boundary *boundary, const struct box_request *request,
                 const char *shared_repository, struct error *error)
{
    add_system(plan, boundary);
    add_own_folders(plan, boundary, request);
    layout_protect_resolved(plan, plan->program);
    if (shared_repository)
        plan_set(plan, shared_repository, request->only_reads_workspace ? BOX_READ : BOX_WRITE, BOX_FOLDER);
    for (size_t i = 0; i < request->readable.count; i++)
        if (!add_requested(plan, boundary, request->readable.items[i], BOX_READ, error))
            return false;
    for (size_t i = 0; i < request->writable.count; i++)
        if (!add_requested(plan, boundary, request->writable.items[i], BOX_WRITE, error))
            return false;
    tools_show(plan, boundary, request);
    return true;
}

bool layout_protect_found(struct box_plan *plan, const struct box_request *request,
                          const struct scan_report *report, struct error *error)
{
    protect_workspace(plan, report);
    if (!request->only_reads_workspace)
        protect_git(plan, &report->git);
    mark_worktrees(plan, &report->worktrees);
    return hide_special_files(plan, report, error);
}

bool layout_protect(struct box_plan *plan, const struct boundary *boundary, const char *path,
                    struct error *error)
{
    char *real = boundary_resolve(boundary, path, error);

    if (!real)
        return false;
    layout_protect_resolved(plan, real);
    free(real);
    return true;
}
