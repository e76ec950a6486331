#include "launcher/box_config/tools.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "launcher/box_config/layout.h"
#include "launcher/box_config/tool_secrets.h"
#include "launcher/box_config/tool_stores.h"
#include "launcher/tools/program_kind.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/process.h"

#define TABLE "tools.txt"

/* Each program that is shown by itself costs a mount, or a line of Seatbelt's profile. */
enum { FOLDER_LIMIT = 1024, SINGLE_LIMIT = 256, FEW = 8 };

struct search {
    struct box_plan *plan;
    const struct boundary *boundary;
    struct strings names; /* of the programs to look for */
    struct strings shown_folders, path;
    size_t single_count;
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

    if (keyword && !strings_contain(&search->shown_folders, folder)
        && plan_access(search->plan, prefix) == BOX_HIDDEN && !is_personal(search->boundary, prefix)) {
        strings_add(&search->shown_folders, folder);
        free(layout_show(search->plan, search->boundary, folder));
        show_parts(search, prefix, keyword);
        if (access(go_tools, F_OK) == 0)
            show_parts(search, prefix, "go-part");
        tool_secrets_hide(search->plan, prefix);
    }
    free(go_tools);
    free(prefix);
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

static bool has_libraries(const char *prefix)
{
    char *folder = format_string("%s/lib", prefix);
    struct strings names = {0};
    bool has = false;

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct cursor name = cursor_of(names.items[i]);

        has |= cursor_ends_with(name, ".so") || cursor_contains(name, ".so.")
            || cursor_ends_with(name, ".dylib");
    }
    strings_free(&names);
    free(folder);
    return has;
}

/* What a compiled program needs from beside its bin folder, if any shared library lies there. In a checkout,
 * those folders hold another project's work. */
static void show_libraries(struct search *search, const char *real)
{
    char *folder = folder_of(real), *prefix = folder_of(folder), *git = format_string("%s/.git", prefix);

    if (strcmp(path_name(folder), "bin") == 0 && !is_personal(search->boundary, prefix)
        && has_libraries(prefix) && access(git, F_OK) != 0)
        show_parts(search, prefix, "part");
    free(git);
    free(prefix);
    free(folder);
}

static void withhold(struct search *search, const char *path)
{
    struct strings *withheld = &search->plan->withheld;
    bool is_first = withheld->count < FOLDER_LIMIT;

    for (size_t i = 0; is_first && i < withheld->count; i++)
        is_first = strcmp(path_name(withheld->items[i]), path_name(path)) != 0;
    for (size_t i = 0; is_first && i < search->path.count; i++) {
        char *earlier = format_string("%s/%s", search->path.items[i], path_name(path));

        is_first = !file_is_program(earlier);
        free(earlier);
    }
    if (is_first)
        strings_add(withheld, path);
}

/* Shows what a program needs, and says whether it may be shown itself. */
static bool prepare_other(struct search *search, const char *real)
{
    char *needed;
    enum program_kind kind = program_kind_of(real, &needed);

    if (kind == PROGRAM_COMPILED)
        show_libraries(search, real);
    else if (kind == PROGRAM_PYTHON)
        show_program(search, needed, true);
    else if (kind == PROGRAM_PACKAGE)
        free(layout_show(search->plan, search->boundary, needed));
    free(needed);
    return kind != PROGRAM_OWN_SCRIPT;
}

static bool is_absolute_link(const char *path)
{
    char first;

    return readlink(path, &first, 1) == 1 && first == '/';
}

/* In a folder that the box sees, only a link can lead to something more. Lists nothing past the limit. */
static void list_others(const char *folder, bool is_seen, struct strings *paths)
{
    DIR *listing = opendir(folder);

    for (const struct dirent *entry; listing && paths->count <= FOLDER_LIMIT && (entry = readdir(listing));) {
        char *path = format_string("%s/%s", folder, entry->d_name);

        if (is_seen ? entry->d_type == DT_LNK && is_absolute_link(path)
                    : strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            strings_add(paths, path);
        free(path);
    }
    if (listing)
        closedir(listing);
    if (paths->count > FOLDER_LIMIT)
        strings_free(paths);
}

/* The programs that are no well-known tools. Returns whether the box sees any of them. */
static bool show_others(struct search *search, const char *folder, bool is_seen)
{
    struct strings paths = {0}, shown = {0};
    struct box_plan *plan = search->plan;

    list_others(folder, is_seen, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        char *real = file_is_program(path) ? boundary_resolve(search->boundary, path, NULL) : NULL;

        if (real
            && (plan_access(plan, real) != BOX_HIDDEN
                || (boundary_is_trusted(search->boundary, real) && prepare_other(search, real))))
            strings_add(&shown, path);
        else if (real)
            withhold(search, path);
        free(real);
    }
    if (shown.count > FEW && shown.count == paths.count)
        free(layout_show(plan, search->boundary, folder));
    for (size_t i = 0; i < shown.count; i++) {
        size_t before = plan->path_count;

        if (search->single_count < SINGLE_LIMIT)
            show_program(search, shown.items[i], false);
        else if (plan_access(plan, shown.items[i]) == BOX_HIDDEN)
            withhold(search, shown.items[i]);
        search->single_count += plan->path_count - before;
    }

    bool shows_any = shown.count > 0;
    strings_free(&shown);
    strings_free(&paths);
    return shows_any;
}

/* The well-known tools, and the command. Returns whether the folder has any. */
static bool show_known(struct search *search, const char *folder, const char *real, const char *command)
{
    int opened = open(real, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool has_any = false;

    for (size_t i = 0; opened >= 0 && i <= search->names.count; i++) {
        const char *name = i < search->names.count ? search->names.items[i] : command;
        struct stat status;

        if (!name || fstatat(opened, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        /* In a folder that the box sees anyway, only a link can lead to something more. */
        if (!S_ISLNK(status.st_mode)
            && (path_is_within(real, "/usr") || strings_contain(&search->shown_folders, real)))
            continue;

        char *path = format_string("%s/%s", folder, name);
        has_any |= show_program(search, path, i < search->names.count);
        free(path);
    }
    descriptor_close(&opened);
    return has_any;
}

/* The system's own folders are large, and hold nothing of the user's. /mnt has those of Windows under WSL. */
static bool may_hold_others(const struct search *search, const char *real)
{
    return plan_access(search->plan, real) == BOX_HIDDEN
        ? !path_is_within(real, "/mnt") || path_is_within(real, search->boundary->user_home)
        : strcmp(real, "/usr/local/bin") == 0
            || (plan_access(search->plan, real) == BOX_READ
                && path_is_within(real, search->boundary->user_home));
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
    /* As /bin is, once /usr/bin has been. */
    if (real && is_seen && strings_contain(&search->path, real))
        replace_string(&real, NULL);
    if (real)
        is_seen |= show_known(search, folder, real, command);
    if (real && may_hold_others(search, real))
        is_seen |= show_others(search, folder, plan_access(search->plan, real) != BOX_HIDDEN);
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

static void show_named_installations(struct search *search)
{
    struct strings variables = {0};

    profile_words(TABLE, "installation", &variables);
    for (size_t i = 0; i < variables.count; i++) {
        const char *named = getenv(variables.items[i]);
        char *folder = named && *named == '/' ? format_string("%s/bin", named) : NULL;
        char *real =
            folder && access(folder, F_OK) == 0 ? boundary_resolve(search->boundary, folder, NULL) : NULL;

        if (real) {
            show_installation(search, real);
            if (plan_access(search->plan, real) != BOX_HIDDEN) {
                free(layout_show(search->plan, search->boundary, folder));
                plan_printf_variable(search->plan, "%s=%s", variables.items[i], named);
            }
        }
        free(real);
        free(folder);
    }
    strings_free(&variables);
}

void tools_show(struct box_plan *plan, const struct boundary *boundary, const struct box_request *request)
{
    struct search search = {.plan = plan, .boundary = boundary};
    const char *command = request->command.count ? request->command.items[0] : "";
    struct cursor folders = cursor_of(getenv("PATH")), item;

    profile_words(TABLE, "tool", &search.names);
    tool_stores_show(plan, boundary);
    show_named_installations(&search);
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
