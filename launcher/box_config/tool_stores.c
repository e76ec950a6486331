#include "launcher/box_config/tool_stores.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "launcher/box_config/layout.h"
#include "launcher/box_config/tool_secrets.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/process.h"

#define TABLE "tools.txt"
#define RUSTUP_TOOLCHAINS ".rustup/toolchains"
#define PNPM_STORE ".local/share/pnpm/store"

static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value == '/' ? value : NULL;
}

/* The folder that a variable names, or else the usual one in the home; then `rest`. Allocated. */
static char *locate(const struct boundary *boundary, const char *variable, const char *usual,
                    const char *rest)
{
    return absolute_variable(variable) ? format_string("%s%s", absolute_variable(variable), rest)
                                       : format_string("%s/%s%s", boundary->user_home, usual, rest);
}

/* Its real path, allocated, if the box sees it. */
static char *show_toolchains(struct box_plan *plan, const struct boundary *boundary)
{
    char *path = locate(boundary, "RUSTUP_HOME", ".rustup", "/toolchains"),
         *real = layout_show(plan, boundary, path);

    if (real && boundary_is_writable(boundary, real))
        replace_string(&real, NULL);
    free(path);
    return real;
}

static void show_version_files(struct box_plan *plan, const struct boundary *boundary)
{
    char *folder = copy_string(boundary->workspace);
    struct strings paths = {0};
    struct stat status;

    while (strcmp(folder, "/") != 0) {
        replace_string(&folder, folder_of(folder));
        profile_paths(TABLE, "version-file", folder, &paths);
    }
    for (size_t i = 0; i < paths.count; i++)
        if (lstat(paths.items[i], &status) == 0 && S_ISREG(status.st_mode))
            free(layout_show(plan, boundary, paths.items[i]));
    strings_free(&paths);
    free(folder);
}

void tool_stores_show(struct box_plan *plan, const struct boundary *boundary)
{
    struct strings rows = {0};

    profile_words(TABLE, "store", &rows);
    for (size_t i = 0; i + 1 < rows.count; i += 2) {
        char *store = locate(boundary, rows.items[i], rows.items[i + 1], ""),
             *real = layout_show(plan, boundary, store);

        if (real) {
            plan_printf_variable(plan, "%s=%s", rows.items[i], real);
            tool_secrets_hide(plan, real);
        }
        free(real);
        free(store);
    }
    free(show_toolchains(plan, boundary));
    show_version_files(plan, boundary);
    strings_free(&rows);
}

/* What `pip install --user` has installed. The box's own folder for that names the user's. */
static void join_python_packages(struct box_plan *plan, const struct boundary *boundary,
                                 struct user_settings *settings)
{
    struct strings patterns = {0};

    profile_paths(TABLE, "python-packages", boundary->user_home, &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        glob_t found = {0};

        glob(patterns.items[i], 0, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            char *real = layout_show(plan, boundary, found.gl_pathv[j]);
            char *target =
                format_string("%s/dsh-airlock.pth", found.gl_pathv[j] + strlen(boundary->user_home) + 1);

            if (real)
                text_printf(&user_settings_file(settings, target)->content, "%s\n", real);
            free(target);
            free(real);
        }
        globfree(&found);
    }
    strings_free(&patterns);
}

/* pnpm links files out of its store, so for a workspace on another disk it keeps one high up on that disk. */
static char *pnpm_store_on_disk(const char *workspace, dev_t disk)
{
    char *folder = copy_string(workspace), *top = copy_string(workspace);
    struct stat status;

    while (strcmp(folder, "/") != 0) {
        replace_string(&folder, folder_of(folder));
        if (stat(folder, &status) == 0 && status.st_dev == disk && access(folder, W_OK) == 0)
            replace_string(&top, copy_string(folder));
    }
    replace_string(&top, path_resolve_from(top, cursor_of(".pnpm-store")));
    free(folder);
    return top;
}

/* Where the user's pnpm keeps the store of this workspace, allocated. */
static char *find_pnpm_store(const struct boundary *boundary, const struct user_settings *settings)
{
    struct cursor chosen = cursor_of(user_settings_get(settings, "*store?dir"));
    const char *workspace = boundary_original(boundary, boundary->workspace);
    struct stat home, here;

    if (cursor_skip(&chosen, "~/"))
        return format_string("%s/%s", boundary->user_home, chosen.data);
    if (chosen.size)
        return *chosen.data == '/' ? cursor_copy(chosen)
                                   : format_string("%s/%s", boundary->workspace, chosen.data);
    if (stat(boundary->user_home, &home) == 0 && stat(workspace, &here) == 0 && home.st_dev != here.st_dev)
        return pnpm_store_on_disk(workspace, here.st_dev);
    if (absolute_variable("PNPM_HOME"))
        return locate(boundary, "PNPM_HOME", "", "/store");
    return locate(boundary, "XDG_DATA_HOME", backend->shares_loopback ? "Library" : ".local/share",
                  "/pnpm/store");
}

static bool uses_pnpm(const struct boundary *boundary)
{
    char *program = boundary_find_program(boundary, "pnpm");
    char *lock = format_string("%s/pnpm-lock.yaml", boundary->workspace);
    bool uses = program || path_status(lock, &(struct stat){0});

    free(lock);
    free(program);
    return uses;
}

/* node_modules records the store that filled it, and pnpm works with no other. So the box's own store goes by
 * the name of the user's: on Linux through a link, and on macOS through a wrapper that rewrites the record.
 */
static void join_pnpm_store(struct box_plan *plan, const struct boundary *boundary,
                            struct user_settings *settings)
{
    char *users = find_pnpm_store(boundary, settings), *own = format_string("%s/" PNPM_STORE, boundary->home);
    char *real = users ? path_resolve(users, NULL, NULL) : NULL;
    bool is_shared = real && plan_access(plan, real) == BOX_WRITE;
    bool is_linked = real && !backend->shares_loopback && path_is_normal(users) && strcmp(real, users) == 0
        && plan_access(plan, real) == BOX_HIDDEN && !plan_shows_within(plan, real);
    const char *name = is_shared || is_linked ? users : own;

    user_settings_file(settings, PNPM_STORE)->is_folder = true;
    if (is_linked)
        plan_add_links(plan, &(struct links){{&users, 1}, {&own, 1}});
    else if (users && !is_shared)
        plan_printf_variable(plan, "AIRLOCK_PNPM_STORE=%s", users);
    text_printf(&user_settings_file(
                     settings, backend->shares_loopback ? "Library/Preferences/pnpm/rc" : ".config/pnpm/rc")
                     ->content,
                "store-dir=%s\n", name);
    free(real);
    free(own);
    free(users);
}

void tool_stores_join_home(struct box_plan *plan, const struct boundary *boundary,
                           struct user_settings *settings)
{
    char *toolchains = show_toolchains(plan, boundary);

    if (toolchains) {
        struct settings_file *folder = user_settings_file(settings, RUSTUP_TOOLCHAINS);

        folder->is_folder = true;
        text_add(&folder->content, toolchains);
    }
    join_python_packages(plan, boundary, settings);
    if (uses_pnpm(boundary))
        join_pnpm_store(plan, boundary, settings);
    free(toolchains);
}
