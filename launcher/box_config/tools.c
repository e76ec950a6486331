#include "launcher/box_config/tools.h"

#include <string.h>
#include <unistd.h>

#include "launcher/box_config/layout.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

#define TABLE "tools.txt"

struct search {
    struct box_plan *plan;
    const struct boundary *boundary;
    struct strings names; /* of the programs to look for */
    struct strings shown_folders, path;
};

/* The home and ~/.local hold much besides tools. */
static bool is_personal(const struct boundary *boundary, const char *prefix)
{
    return boundary_is_private(boundary, prefix) || strcmp(path_name(prefix), ".local") == 0;
}

static void show_parts(struct search *search, const char *prefix, const char *keyword)
{
    struct strings names = {0};
    struct stat status;

    profile_words(TABLE, keyword, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *part = format_string("%s/%s", prefix, names.items[i]);

        /* A link could lead anywhere, but lib64 is often one to lib. */
        char *real = lstat(part, &status) == 0 ? path_resolve(part, NULL, NULL) : NULL;
        if (real && path_is_within(real, prefix) && strcmp(real, prefix) != 0)
            free(layout_show(search->plan, search->boundary, part));
        free(real);
        free(part);
    }
    strings_free(&names);
}

static void show_installation(struct search *search, const char *folder)
{
    const char *name = path_name(folder);
    const char *keyword = strcmp(name, "bin") == 0 ? "part"
        : strcmp(name, "shims") == 0               ? "manager-part"
                                                   : NULL;
    char *prefix = folder_of(folder), *go_tools = format_string("%s/pkg/tool", prefix);

    if (keyword && !strings_contain(&search->shown_folders, folder) && !is_personal(search->boundary, prefix)
        && plan_access(search->plan, prefix) == BOX_HIDDEN) {
        strings_add(&search->shown_folders, folder);
        free(layout_show(search->plan, search->boundary, folder));
        show_parts(search, prefix, keyword);
        if (access(go_tools, F_OK) == 0)
            show_parts(search, prefix, "go-part");
    }
    free(go_tools);
    free(prefix);
}

static void show_store(struct search *search, struct cursor row)
{
    struct cursor usual;

    cursor_take_item(&row, ':', &usual);

    char *variable = cursor_copy(row);
    char *store = path_resolve_from(search->boundary->user_home,
                                    getenv(variable) ? cursor_of(getenv(variable)) : usual);
    char *real = store ? layout_show(search->plan, search->boundary, store) : NULL;
    if (real) {
        char *assignment = format_string("%s=%s", variable, real);

        plan_set_variable(search->plan, assignment);
        free(assignment);
    }
    free(real);
    free(store);
    free(variable);
}

static void show_stores_of(struct search *search, const char *tool)
{
    struct strings rows = {0};

    profile_words(TABLE, "store", &rows);
    for (size_t i = 0; i < rows.count; i++) {
        struct cursor row = cursor_of(rows.items[i]);

        if (cursor_skip(&row, tool) && cursor_skip(&row, ":"))
            show_store(search, row);
    }
    strings_free(&rows);
}

/* With `is_tool`, also shows the installation in which it is named and the one in which it really lies. */
static bool show_program(struct search *search, const char *path, bool is_tool)
{
    char *real = file_is_program(path) ? layout_show(search->plan, search->boundary, path) : NULL;

    if (!real)
        return false;
    if (is_tool) {
        char *named = folder_of(path), *folder = folder_of(real);
        char *real_named = boundary_resolve(search->boundary, named, NULL);

        if (real_named)
            show_installation(search, real_named);
        show_installation(search, folder);
        show_stores_of(search, path_name(path));
        free(real_named);
        free(folder);
        free(named);
    }
    free(real);
    return true;
}

static void add_to_path(struct search *search, const char *folder)
{
    if (!strings_contain(&search->path, folder))
        strings_add(&search->path, folder);
}

static void search_folder(struct search *search, const char *folder, const char *command)
{
    char *real = folder[0] == '/' ? path_resolve(folder, NULL, NULL) : NULL;
    bool is_seen = !real || plan_access(search->plan, real) != BOX_HIDDEN;

    if (real && (is_seen || path_is_within(real, "/opt"))) {
        free(layout_show(search->plan, search->boundary, folder));
        show_installation(search, real);
        is_seen = true;
    }
    for (size_t i = 0; real && i <= search->names.count; i++) {
        const char *name = i < search->names.count ? search->names.items[i] : command;
        char *path = name ? format_string("%s/%s", folder, name) : NULL;
        struct stat status;

        /* In a folder that the box sees anyway, only a link can lead to something more. */
        if (path && lstat(path, &status) == 0 && (S_ISLNK(status.st_mode) || !path_is_within(real, "/usr")))
            is_seen |= show_program(search, path, i < search->names.count);
        free(path);
    }
    if (is_seen)
        add_to_path(search, folder);
    free(real);
}

static void set_path(struct search *search)
{
    struct text assignment = {0};

    add_to_path(search, "/usr/bin");
    add_to_path(search, "/bin");
    for (size_t i = 0; i < search->path.count; i++)
        text_printf(&assignment, "%s%s", i ? ":" : "PATH=", search->path.items[i]);
    plan_set_variable(search->plan, text_string(&assignment));
    text_free(&assignment);
}

/* A folder of the workspace on PATH, such as node_modules/.bin, moves with an ephemeral run's copy. */
static char *name_for_box(const struct boundary *boundary, struct cursor folder)
{
    char *name = cursor_copy(folder),
         *real = boundary->copies && *name == '/' ? boundary_resolve(boundary, name, NULL) : NULL;
    bool has_moved = real && boundary_original(boundary, real) != real;

    free(has_moved ? name : real);
    return has_moved ? real : name;
}

void tools_show(struct box_plan *plan, const struct boundary *boundary, const struct box_request *request)
{
    struct search search = {.plan = plan, .boundary = boundary};
    const char *command = request->command.count ? request->command.items[0] : "";
    struct cursor folders = cursor_of(getenv("PATH")), item;

    profile_words(TABLE, "tool", &search.names);
    if (strchr(command, '/'))
        show_program(&search, command, strings_contain(&search.names, path_name(command)));
    while (cursor_take_item(&folders, ':', &item)) {
        char *folder = name_for_box(boundary, item);

        if (*folder && !strings_contain(&search.path, folder))
            search_folder(&search, folder, *command && !strchr(command, '/') ? command : NULL);
        free(folder);
    }
    for (size_t i = 0; i < request->tools.count; i++) {
        char *folder = folder_of(request->tools.items[i]);

        if (show_program(&search, request->tools.items[i], true))
            add_to_path(&search, folder);
        free(folder);
    }
    set_path(&search);
    strings_free(&search.names);
    strings_free(&search.shown_folders);
    strings_free(&search.path);
}
