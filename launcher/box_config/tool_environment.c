#include "launcher/box_config/tool_environment.h"

#include <string.h>

#include "launcher/tools/registry_logins.h"
#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

/* Before all else on PATH but for git's wrapper. */
#define WRAPPERS "tools"

char *tool_environment_find(const struct box_plan *plan, const char *name)
{
    struct cursor folders = cursor_of(plan_variable(plan, "PATH")), folder;
    char *found = NULL;

    while (!found && cursor_take_item(&folders, ':', &folder)) {
        found = format_string("%.*s/%s", CURSOR_FORMAT(folder), name);

        char *real = file_is_program(found) ? path_resolve(found, NULL, NULL) : NULL;
        if (!real || plan_access(plan, real) != BOX_READ)
            replace_string(&found, NULL);
        free(real);
    }
    return found;
}

static void add_wrapper(struct box_plan *plan, const char *name, struct text *script)
{
    char *path = format_string("%s/" WRAPPERS "/%s", plan->files, name);

    plan_adopt_file(plan, path, script);
    strings_adopt(&plan->essentials, path);
}

/* It says why the user's program is missing. Another of that name still runs, but not in silence. */
static void explain_withheld(struct box_plan *plan, const char *path)
{
    char *next = tool_environment_find(plan, path_name(path));
    struct text script = {0}, word = {0}, message = {0};

    text_add_shell_word(&word, cursor_of(path));
    text_printf(&message,
                "dsh-airlock: %s stays outside the box, since a script or program of your own may hold a "
                "secret%s%s. To use it, start with --read %s",
                path, next ? "; running " : "", next ? next : "", text_string(&word));
    text_resize(&word, 0);
    text_add_printable(&word, text_cursor(&message));
    text_add(&script, "#!/bin/sh\nprintf '%s\\n' ");
    text_add_shell_word(&script, text_cursor(&word));
    text_add(&script, next ? " >&2\nexec " : " >&2\nexit 127\n");
    if (next) {
        text_add_shell_word(&script, cursor_of(next));
        text_add(&script, " \"$@\"\n");
    }
    add_wrapper(plan, path_name(path), &script);
    text_free(&message);
    text_free(&word);
    free(next);
}

static void wrap_pnpm(struct box_plan *plan)
{
    char *pnpm = plan_variable(plan, "AIRLOCK_PNPM_STORE") ? tool_environment_find(plan, "pnpm") : NULL;
    struct text script = {0};

    for (size_t i = 0; pnpm && i < plan->withheld.count; i++)
        if (strcmp(path_name(plan->withheld.items[i]), "pnpm") == 0)
            replace_string(&pnpm, NULL);
    if (!pnpm)
        return;
    text_add(&script, "#!/bin/sh\n_pnpm=");
    text_add_shell_word(&script, cursor_of(pnpm));
    text_printf(&script, "\n%s", embedded_find("launcher/guest/assets/pnpm.sh"));
    add_wrapper(plan, "pnpm", &script);
    free(pnpm);
}

/* These come last on PATH, and never on dsh's own: a command must not choose what dsh or an approved line
 * runs. */
static void add_own_installs(struct box_plan *plan)
{
    struct strings folders = {0};

    if (plan->role != BOX_CALLER && !strchr(plan->home, ':'))
        profile_paths("tools.txt", "installs", plan->home, &folders);
    for (size_t i = 0; i < folders.count; i++)
        plan_printf_variable(plan, "PATH=%s:%s", plan_variable(plan, "PATH"), folders.items[i]);
    strings_free(&folders);
}

void tool_environment_plan(struct box_plan *plan, const struct user_settings *settings, const cJSON *keys,
                           const cJSON *placeholders)
{
    size_t file_count = plan->file_paths.count;

    for (size_t i = 0; i < plan->withheld.count; i++)
        explain_withheld(plan, plan->withheld.items[i]);
    wrap_pnpm(plan);
    if (plan->file_paths.count > file_count)
        plan_printf_variable(plan, "PATH=%s/" WRAPPERS ":%s", plan->files, plan_variable(plan, "PATH"));
    add_own_installs(plan);
    /* mise's record of what the user trusts stays outside, and a command may run the workspace's code anyway.
     */
    if (plan->role != BOX_CALLER && plan_variable(plan, "MISE_DATA_DIR"))
        plan_set_variable(plan, "MISE_TRUSTED_CONFIG_PATHS=/");
    for (size_t i = 0; i < settings->variables.count; i++)
        plan_set_variable(plan, settings->variables.items[i]);
    registry_logins_plan(plan, settings, keys, placeholders);
}
