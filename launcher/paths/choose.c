#include "launcher/paths/choose.h"

#include <string.h>
#include <unistd.h>

#include "launcher/os/own_program.h"
#include "launcher/paths/homes.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

#define DEFAULT_WORKSPACE "Documents/dsh-workspace"
#define PROJECT_WORKSPACES "Documents/dsh-projects"

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

char *proxy_program_path(struct error *error)
{
    char *program = own_program(), *folder = program ? folder_of(program) : NULL;
    char *proxy = folder ? format_string("%s/airlock-proxy", folder) : NULL;

    if (!proxy || access(proxy, X_OK) != 0) {
        fail(error, "there is no airlock-proxy beside %s; run install.sh again", program ? program : "us");
        replace_string(&proxy, NULL);
    }
    free(folder);
    free(program);
    return proxy;
}

/* These are the paths as the user names them, before links are followed. */
struct names {
    char *workspace, *home, *root;
    char *shared_home, *project_homes;
    bool makes_workspace;
};

static void move_places(struct places *places, const char *folder)
{
    replace_string(&places->shared_config, format_string("%s/config/dsh-airlock", folder));
    replace_string(&places->shared_state, format_string("%s/state/dsh-airlock", folder));
    replace_string(&places->config, copy_string(places->shared_config));
    replace_string(&places->state, copy_string(places->shared_state));
    replace_string(&places->allowlist, format_string("%s/allowlist.yaml", places->config));
    replace_string(&places->logs, format_string("%s/logs", places->state));
}

/* A package brings no dsh, so each user has their own. dsh-airlock-get-dsh follows the same order. */
static char *name_root(const char *program, const char *home)
{
    if (variable("DSH_AIRLOCK_ROOT"))
        return copy_string(variable("DSH_AIRLOCK_ROOT"));

    char *folder = folder_of(program), *root = format_string("%s/../share/dsh-airlock", folder);
    char *dsh = format_string("%s/dsh", root);
    if (access(dsh, F_OK) != 0)
        replace_string(&root,
                       variable("PREFIX") ? format_string("%s/share/dsh-airlock", variable("PREFIX"))
                                          : format_string("%s/.local/share/dsh-airlock", home));
    free(dsh);
    free(folder);
    return root;
}

char *install_root_path(void)
{
    char *program = own_program();
    struct places places = {0};
    char *root = program && places_find(&places, NULL, NULL) ? name_root(program, places.home) : NULL;

    places_free(&places);
    free(program);
    return root;
}

static char *name_workspace(const struct places *places, const struct paths_choice *choice)
{
    if (choice->workspace)
        return copy_string(choice->workspace);
    if (choice->throwaway)
        return format_string("%s/workspace", choice->throwaway);
    if (variable("DSH_WORKSPACE"))
        return copy_string(variable("DSH_WORKSPACE"));
    if (choice->works_here)
        return copy_string(".");
    return places->project ? format_string("%s/" PROJECT_WORKSPACES "/%s", places->home, places->project)
                           : format_string("%s/" DEFAULT_WORKSPACE, places->home);
}

/* Projects' fake homes lie beside the shared one, since a box sees the files in its own. */
static struct names name_folders(const struct run_paths *paths, const struct paths_choice *choice)
{
    const struct places *places = &paths->places;
    struct names names = {.workspace = name_workspace(places, choice),
                          .root = name_root(paths->program, places->home),
                          .makes_workspace = !choice->workspace};

    names.shared_home = choice->throwaway ? format_string("%s/home", choice->throwaway)
        : variable("DSH_AIRLOCK_HOME")    ? copy_string(variable("DSH_AIRLOCK_HOME"))
                                          : format_string("%s/.dsh-airlock", places->home);
    for (size_t size = strlen(names.shared_home); size > 1 && names.shared_home[size - 1] == '/'; size--)
        names.shared_home[size - 1] = '\0';
    names.project_homes = format_string("%s-projects", names.shared_home);
    names.home = places->project ? format_string("%s/%s", names.project_homes, places->project)
                                 : copy_string(names.shared_home);
    return names;
}

struct role {
    const char *name, *advice;
};

static const struct role workspace_role = {"workspace",
                                           "change to a project's folder, or name one with --workspace"};
static const struct role home_role = {"fake home", "set DSH_AIRLOCK_HOME to a folder of its own"};

static bool refuse(const struct role *role, const char *folder, const char *relation, const char *other,
                   struct error *error)
{
    return fail(error, "%s cannot be the %s: it %s %s; %s", folder, role->name, relation, other,
                role->advice);
}

static bool check_breadth(const struct run_paths *paths, const struct role *role, const char *folder,
                          struct error *error)
{
    struct strings own = {0};
    bool is_fine = !path_holds(folder, paths->places.home)
        || refuse(role, folder, "is or holds", "your home folder", error);

    profile_words(backend->system_table, "own", &own);
    for (size_t i = 0; is_fine && i < own.count; i++)
        if (path_holds(folder, own.items[i]))
            is_fine = refuse(role, folder, "is or holds", own.items[i], error);
    strings_free(&own);
    return is_fine;
}

static bool check_apart(const struct role *role, const char *folder, const char *other, struct error *error)
{
    return (!path_holds(folder, other) || refuse(role, folder, "is or holds our own folder", other, error))
        && (!path_holds(other, folder) || refuse(role, folder, "lies in our own folder", other, error));
}

static bool hide(struct run_paths *paths, const char *name, bool is_apart_from_home, struct error *error)
{
    char *path = boundary_resolve(&paths->boundary, name, error);

    if (!path)
        return false;
    strings_adopt(&paths->boundary.hidden, path);
    return check_apart(&workspace_role, paths->boundary.workspace, path, error)
        && (!is_apart_from_home || check_apart(&home_role, paths->boundary.fake_home, path, error));
}

/* A workspace such as ~/Documents holds those of other projects. */
static void hide_other_workspaces(struct run_paths *paths, const char *name)
{
    char *path = path_resolve_from(paths->places.home, cursor_of(name));

    if (path && path_is_within(path, paths->boundary.workspace)
        && strcmp(path, paths->boundary.workspace) != 0)
        strings_add(&paths->boundary.hidden, path);
    free(path);
}

static bool check_folders(struct run_paths *paths, const struct names *names, struct error *error)
{
    const struct places *places = &paths->places;

    if (!check_breadth(paths, &workspace_role, paths->boundary.workspace, error)
        || !check_breadth(paths, &home_role, paths->boundary.fake_home, error)
        || !check_apart(&workspace_role, paths->boundary.workspace, paths->boundary.fake_home, error)
        || !hide(paths, places->shared_config, true, error) || !hide(paths, places->shared_state, true, error)
        || !hide(paths, names->project_homes, false, error)
        || (places->project && !hide(paths, names->shared_home, false, error)))
        return false;
    hide_other_workspaces(paths, PROJECT_WORKSPACES);
    if (places->project)
        hide_other_workspaces(paths, DEFAULT_WORKSPACE);

    char *workspace = boundary_trace(&paths->boundary, names->workspace, &paths->boundary.links, error);
    char *home =
        workspace ? boundary_trace(&paths->boundary, names->home, &paths->boundary.links, error) : NULL;
    paths->boundary.root =
        home ? boundary_trace(&paths->boundary, names->root, &paths->boundary.links, error) : NULL;
    free(workspace);
    free(home);
    return paths->boundary.root
        && check_apart(&workspace_role, paths->boundary.workspace, paths->boundary.root, error)
        && check_apart(&home_role, paths->boundary.fake_home, paths->boundary.root, error);
}

static bool find_git_dir(struct run_paths *paths, const char *name, struct error *error)
{
    static const struct role role = {"repository", "give --git-dir the folder that holds HEAD and objects"};
    char *head = format_string("%s/HEAD", name);
    bool is_found = (access(head, F_OK) == 0 || refuse(&role, name, "has no", "HEAD", error))
        && (paths->boundary.git_dir = boundary_trace(&paths->boundary, name, &paths->boundary.links, error))
        && check_breadth(paths, &role, paths->boundary.git_dir, error)
        && check_apart(&role, paths->boundary.git_dir, paths->boundary.fake_home, error)
        && check_apart(&role, paths->boundary.git_dir, paths->boundary.root, error);

    for (size_t i = 0; is_found && i < paths->boundary.hidden.count; i++)
        is_found = check_apart(&role, paths->boundary.git_dir, paths->boundary.hidden.items[i], error);
    if (is_found && path_is_within(paths->boundary.git_dir, paths->boundary.workspace))
        replace_string(&paths->boundary.git_dir, NULL);
    free(head);
    return is_found;
}

static bool make_folders(struct run_paths *paths, const struct names *names, struct error *error)
{
    if (!names->makes_workspace && access(paths->boundary.workspace, F_OK) != 0)
        return fail_errno(error, "cannot use %s as the workspace", names->workspace);

    /* Linux can hide only what exists, and keys may be stored during the run. Where we cannot make these,
     * nothing can be stored either. */
    BEST_EFFORT(folder_make(paths->places.shared_config, NULL));
    BEST_EFFORT(folder_make(paths->places.shared_state, NULL));
    homes_list_private(paths->boundary.fake_home, &paths->boundary.hidden);
    return folder_make(paths->boundary.workspace, error)
        && run_paths_make_folders(paths, paths->boundary.fake_home, "protect", error)
        && homes_set_aside_shared(paths->boundary.fake_home, error)
        && run_paths_set_home(paths, paths->boundary.home, error);
}

bool run_paths_choose(struct run_paths *paths, const struct paths_choice *choice, struct error *error)
{
    *paths = (struct run_paths){0};
    if (!places_find(&paths->places, choice->throwaway ? NULL : choice->project, error)
        || !(paths->proxy = proxy_program_path(error)))
        return false;
    if (choice->throwaway)
        move_places(&paths->places, choice->throwaway);
    paths->program = own_program();
    paths->files = backend->files_folder();

    struct names names = name_folders(paths, choice);
    char *real_home = path_resolve(paths->places.home, NULL, error);
    bool found = real_home && (paths->boundary.workspace = path_resolve(names.workspace, NULL, error))
        && (paths->boundary.fake_home = path_resolve(names.home, NULL, error));

    replace_string(&paths->places.home, real_home);
    if (found) {
        paths->boundary.user_home = copy_string(real_home);
        paths->boundary.state = copy_string(paths->places.shared_state);
        paths->dsh_settings = format_string("%s/.dsh", paths->boundary.fake_home);
        paths->boundary.home = homes_path(paths->boundary.fake_home, paths->boundary.workspace);
    }
    found = found && check_folders(paths, &names, error)
        && (!choice->git_dir || find_git_dir(paths, choice->git_dir, error))
        && make_folders(paths, &names, error);
    free(names.workspace);
    free(names.home);
    free(names.root);
    free(names.shared_home);
    free(names.project_homes);
    return found;
}
