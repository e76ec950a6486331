#include "launcher/scan/references.h"

#include <string.h>

#include "launcher/git/policy.h"
#include "launcher/git/tracked.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

enum { ALTERNATE_LIMIT = 32 };

static void adopt_if_any(struct strings *list, char *path)
{
    if (path)
        strings_adopt(list, path);
}

/* The index is read only if one of the protected paths is there. */
static void list_tracked(struct scan_report *report, const char *workspace)
{
    struct strings names = {0}, paths = {0}, tracked = {0};
    bool is_any_there = false;

    profile_words("workspace.txt", "protect", &names);
    profile_paths("workspace.txt", "protect", workspace, &paths);
    for (size_t i = 0; i < paths.count; i++)
        is_any_there |= path_status(paths.items[i], &(struct stat){0});
    if (is_any_there)
        git_list_tracked(workspace, &names, &tracked);
    for (size_t i = 0; i < tracked.count; i++)
        strings_printf(&report->tracked, "%s/%s", workspace, tracked.items[i]);
    strings_free(&tracked);
    strings_free(&paths);
    strings_free(&names);
}

static void list_parts(struct scan_report *report, const struct git_checkout *checkout, const char *box_home)
{
    char *objects = path_resolve_from(checkout->common, cursor_of("objects"));
    struct git_obeyed obeyed = {0};
    struct text alternates = {0};

    strings_add(&report->repository, checkout->common);
    adopt_if_any(&report->objects, objects);
    if (objects)
        git_file_read(objects, "info/alternates", &alternates);
    for (struct cursor rest = text_cursor(&alternates), line;
         report->alternates.count < ALTERNATE_LIMIT && cursor_take_item(&rest, '\n', &line);)
        adopt_if_any(&report->alternates, path_resolve_from(objects, line));
    git_obeyed_add_checkout(&obeyed, checkout, box_home);
    strings_add_all(&report->includes, &obeyed.settings);
    git_obeyed_free(&obeyed);
    text_free(&alternates);
}

static void list_named_files(struct scan_report *report, const char *folder, const char *name)
{
    char *file = format_string("%s/%s", folder, name);
    struct git_config config = {0};

    git_config_read(&config, file);
    for (size_t i = 0; i < config.count; i++) {
        const struct git_setting *setting = &config.settings[i];

        if (setting->value && (git_key_is_include(setting->key) || git_policy_names_file(setting->key)))
            strings_add_all(&report->named_files,
                            &(struct strings){(char *[]){file, setting->key, setting->value}, 3});
    }
    git_config_free(&config);
    free(file);
}

void references_list(struct scan_report *report, const struct scan *first, const char *box_home)
{
    struct git_checkout checkout;

    list_tracked(report, first->scope->workspace);
    for (size_t i = 0; i < first->count; i++)
        if (first->findings[i].kind == FINDING_GIT_FOLDER && strstr(first->findings[i].path, "/worktrees/"))
            adopt_if_any(&report->worktrees, git_pointer_in(first->findings[i].path, "gitdir"));
    if (git_checkout_open(&checkout, first->scope->workspace))
        list_parts(report, &checkout, box_home);
    git_checkout_free(&checkout);
    for (size_t i = 0; i < report->git.folders.count; i++) {
        list_named_files(report, report->git.folders.items[i], "config");
        list_named_files(report, report->git.folders.items[i], "config.worktree");
    }
}
