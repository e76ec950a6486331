#include "launcher/box_config/git_wrapper.h"

#include <string.h>

#include "launcher/git/wrapper_files.h"
#include "launcher/guest/backend.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/embedded.h"
#include "lib/base/memory.h"

static void add_variable(struct text *script, const char *name, const char *value)
{
    text_printf(script, "_%s=", name);
    text_add_shell_word(script, cursor_of(value));
    text_add(script, "\n");
}

/* Those of the workspace's files that a checkout cannot replace, one a line. */
static char *list_read_only(const struct box_plan *plan)
{
    struct text list = {0};

    for (const struct box_path *entry = plan->paths; entry < plan->paths + plan->path_count; entry++)
        if (entry->access == BOX_READ && path_is_within(entry->path, plan->workspace)
            && !strstr(entry->path, "/.git/") && strcmp(path_name(entry->path), ".git") != 0
            && (entry->kind != BOX_MISSING || backend->guards_missing_paths))
            text_printf(&list, "%s\n", entry->path);
    return text_release(&list);
}

static void add_program(struct box_plan *plan, const char *name, const char *content)
{
    char *path = format_string("%s/%s", plan->files, name);

    plan_add_file(plan, path, content);
    strings_adopt(&plan->essentials, path);
}

void git_wrapper_plan(struct box_plan *plan, const struct boundary *boundary, const char *advice)
{
    char *git = boundary_find_program(boundary, "git");

    if (!git)
        return;

    char *read_only = list_read_only(plan);
    char *path = format_string("PATH=%s/bin:%s", plan->files, plan_variable(plan, "PATH"));
    bool is_mediated = backend_mediates_git(), has_husky = strstr(read_only, "/.husky") != NULL;
    struct text script = {0};

    if (is_mediated)
        text_printf(&script, "#!%s/" BOX_PROGRAM " " AS_GIT_OPTION "\n", plan->files);
    else
        text_add(&script, "#!/bin/sh\n");
    add_variable(&script, "files", plan->files);
    add_variable(&script, "is_mediated", is_mediated ? "yes" : "");
    add_variable(&script, "has_husky", has_husky ? "yes" : "");
    add_variable(&script, "read_only", read_only);
    add_variable(&script, "advice", advice);
    text_add(&script, embedded_find("launcher/guest/assets/git.sh"));
    add_program(plan, BOX_GIT, text_string(&script));
    add_program(plan, "refusals.sh", embedded_find("launcher/guest/assets/refusals.sh"));
    if (!is_mediated)
        add_program(plan, "drafts.sh", embedded_find("launcher/guest/assets/drafts.sh"));
    add_program(plan, "lfs-hooks/pre-push", GIT_LFS_HOOK);
    plan_set_variable(plan, path);
    /* Or `npm install` fails, when husky writes its hooks again. The wrapper turns them back on. */
    if (has_husky)
        plan_set_variable(plan, "HUSKY=0");
    text_free(&script);
    free(path);
    free(read_only);
    free(git);
}
