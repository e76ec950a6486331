#include "launcher/git/obeyed.h"

#include <string.h>
#include <unistd.h>

#include "launcher/git/policy.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { FILE_LIMIT = 256 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value == '/' ? value : NULL;
}

/* Git is not run to ask: a Mac without the developer tools would open a dialogue. */
static char *system_file(void)
{
    struct cursor folders = cursor_of(getenv("PATH")), folder;
    char *file = NULL;

    while (!file && cursor_take_item(&folders, ':', &folder)) {
        char *git = format_string("%.*s/git", CURSOR_FORMAT(folder));

        if (*git == '/' && file_is_program(git))
            file = format_string("%.*s/../etc/gitconfig", CURSOR_FORMAT(folder));
        free(git);
    }
    if (!file || access(file, F_OK) != 0)
        replace_string(&file, copy_string("/etc/gitconfig"));
    return file;
}

void git_user_files(const char *home, struct strings *files)
{
    if (!getenv("GIT_CONFIG_NOSYSTEM"))
        strings_adopt(
            files, variable("GIT_CONFIG_SYSTEM") ? copy_string(getenv("GIT_CONFIG_SYSTEM")) : system_file());
    if (variable("GIT_CONFIG_GLOBAL")) {
        strings_add(files, getenv("GIT_CONFIG_GLOBAL"));
        return;
    }
    strings_adopt(files, git_user_default(home, "config"));
    strings_printf(files, "%s/.gitconfig", home);
}

char *git_user_default(const char *home, const char *name)
{
    return variable("XDG_CONFIG_HOME") ? format_string("%s/git/%s", getenv("XDG_CONFIG_HOME"), name)
                                       : format_string("%s/.config/git/%s", home, name);
}

char *git_setting_path(const char *value, const char *file, const char *home)
{
    struct cursor rest = cursor_of(value);

    cursor_skip(&rest, ":(optional)");
    if (cursor_skip(&rest, "~/"))
        return format_string("%s/%s", home, rest.data);
    if (!file || cursor_starts_with(rest, "/"))
        return cursor_copy(rest);
    return format_string("%.*s%.*s", (int)(path_name(file) - file), file, CURSOR_FORMAT(rest));
}

/* Returns the resolved path, which the list owns, unless it was there already. */
static const char *add_resolved(struct git_obeyed *obeyed, struct strings *list, const char *path)
{
    char *real = path_resolve(path, &obeyed->links, NULL);

    if (!real || strings_contain(list, real)) {
        free(real);
        return NULL;
    }
    strings_adopt(list, real);
    return real;
}

void git_obeyed_add_settings(struct git_obeyed *obeyed, const char *file, const char *home)
{
    const char *real =
        obeyed->settings.count < FILE_LIMIT ? add_resolved(obeyed, &obeyed->settings, file) : NULL;
    struct git_config config = {0};

    if (real)
        git_config_read(&config, real);
    for (size_t i = 0; i < config.count; i++) {
        const char *key = config.settings[i].key, *value = config.settings[i].value;

        if (!value || !*value)
            continue;
        if (strcmp(key, "core.hookspath") == 0 && obeyed->hook_values.count < FILE_LIMIT)
            strings_adopt(&obeyed->hook_values, git_setting_path(value, NULL, home));
        if (strcmp(key, "core.worktree") == 0 && obeyed->work_trees.count < FILE_LIMIT)
            strings_adopt(&obeyed->work_trees, git_setting_path(value, file, home));
        if (git_policy_names_place(key)
            && (cursor_starts_with(cursor_of(value), "file://") || !strchr(value, ':')))
            strings_add(&obeyed->remotes, value + (strchr(value, ':') ? strlen("file://") : 0));
        if (git_key_is_include(key)) {
            char *included = git_setting_path(value, file, home);

            git_obeyed_add_settings(obeyed, included, home);
            free(included);
        }
    }
    git_config_free(&config);
}

void git_obeyed_add_checkout(struct git_obeyed *obeyed, const struct git_checkout *checkout, const char *home)
{
    char *shared = format_string("%s/config", checkout->common);
    char *own = format_string("%s/config.worktree", checkout->git_folder);
    char *husky =
        format_string("%s/.husky", checkout->work_tree ? checkout->work_tree : checkout->git_folder);

    git_obeyed_add_settings(obeyed, shared, home);
    git_obeyed_add_settings(obeyed, own, home);
    strings_printf(&obeyed->hook_values, "%s/hooks", checkout->common);
    /* The user's next `npm install` will set it. */
    if (access(husky, F_OK) == 0)
        strings_printf(&obeyed->hook_values, "%s/_", husky);
    free(husky);
    free(own);
    free(shared);
}

static void add_hook_folder(struct git_obeyed *obeyed, const char *start, const char *value)
{
    char *path = format_string("%s/%s", start, value);
    const char *folder = add_resolved(obeyed, &obeyed->hook_folders, path);
    struct strings names = {0};

    if (folder)
        folder_list(folder, &names);
    for (size_t i = 0; i < names.count && obeyed->hooks.count < FILE_LIMIT; i++) {
        char *hook = format_string("%s/%s", folder, names.items[i]);

        if (git_name_may_be_hook(names.items[i]) && add_resolved(obeyed, &obeyed->hooks, hook)
            && !strings_contain(&obeyed->hooks, hook))
            strings_add(&obeyed->hooks, hook);
        free(hook);
    }
    strings_free(&names);
    free(path);
}

/* Hooks run in the work tree, but for those of a push that arrives. */
void git_obeyed_add_hooks(struct git_obeyed *obeyed, const struct git_checkout *checkout,
                          const struct strings *values)
{
    for (size_t i = 0; i < values->count; i++) {
        const char *value = values->items[i];

        if (*value == '/') {
            add_hook_folder(obeyed, "", value);
        } else if (checkout->git_folder) {
            add_hook_folder(obeyed, checkout->git_folder, value);
            if (checkout->work_tree)
                add_hook_folder(obeyed, checkout->work_tree, value);
            for (size_t j = 0; j < obeyed->work_trees.count; j++)
                add_hook_folder(obeyed, obeyed->work_trees.items[j], value);
        }
    }
}

bool git_name_may_be_hook(const char *name)
{
    return !strchr(name, '.') && (strchr(name, '-') || strcasecmp(name, "update") == 0);
}

void git_obeyed_free(struct git_obeyed *obeyed)
{
    struct strings *lists[] = {&obeyed->settings,    &obeyed->hook_folders, &obeyed->hooks,
                               &obeyed->hook_values, &obeyed->remotes,      &obeyed->work_trees};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        strings_free(lists[i]);
    links_free(&obeyed->links);
}
