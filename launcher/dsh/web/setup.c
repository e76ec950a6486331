#include "launcher/dsh/web/setup.h"

#include <signal.h>
#include <unistd.h>

#include "launcher/dsh/deepseek.h"
#include "launcher/dsh/document.h"
#include "launcher/dsh/migration.h"
#include "launcher/dsh/settings.h"
#include "launcher/dsh/web/providers.h"
#include "launcher/dsh/web/ui.h"
#include "launcher/dsh/web/validation.h"
#include "launcher/os/path.h"
#include "launcher/os/terminal.h"
#include "launcher/paths/scratch.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/policy/load.h"
#include "lib/process/process.h"

enum { SHOWN_CHANGE_LIMIT = 20 };

struct setup {
    const struct run_paths *paths;
    const struct choices *choices;
    struct scratch scratch;
    char *draft, *credentials; /* directly in the scratch home, so that no folder on the way can be swapped */
    struct policy *traps;
    cJSON *before;
    bool can_ask;
};

static bool make_scratch(struct setup *setup, struct error *error)
{
    const struct run_paths *scratch = &setup->scratch.paths;

    if (!scratch_open(&setup->scratch, setup->paths, "setup", "--setup", false, error))
        return false;
    setup->draft = format_string("%s/settings.json", scratch->boundary.home);
    setup->credentials = format_string("%s/credentials.yaml", scratch->boundary.home);
    return true;
}

static cJSON *load_draft(const struct setup *setup, struct error *error)
{
    struct strings undone = {0};
    cJSON *draft = settings_load_draft(&setup->scratch.paths, setup->draft, setup->before, &undone, error);

    for (size_t i = 0; i < undone.count && i < SHOWN_CHANGE_LIMIT; i++) {
        struct text place = {0};

        text_add_json(&place, cursor_of(undone.items[i]));
        tell_user("%s is not kept: --setup does not take that setting, or that value", text_string(&place));
        text_free(&place);
    }
    strings_free(&undone);
    return draft;
}

static bool write_draft(struct setup *setup, struct error *error)
{
    cJSON *earlier = load_draft(setup, NULL);
    char *text = cJSON_Print(earlier ? earlier : setup->before);
    bool done = file_replace(setup->draft, cursor_of(text), 0600, error);

    if (earlier && !cJSON_Compare(earlier, setup->before, true))
        tell_user("the last setup did not finish, so this one goes on from there");
    cJSON_Delete(earlier);
    free(text);
    return done;
}

static void remove_deepseek(const struct setup *setup, cJSON *settings)
{
    struct strings removed = {0};

    settings_remove_deepseek(settings, setup->traps, &removed);
    for (size_t i = 0; i < removed.count && i < SHOWN_CHANGE_LIMIT; i++)
        tell_user("\"%s\" points at DeepSeek, so it was not saved", removed.items[i]);
    strings_free(&removed);
}

/* Comments and layout do not survive dsh's own writing either. */
static bool save_settings(const struct run_paths *paths, const cJSON *settings, struct error *error)
{
    char *path = format_string("%s/" SETTINGS_NAME, paths->dsh_settings);
    char *copy = format_string("%s/settings-before-setup.yaml", paths->places.config);
    struct text earlier = {0}, content = {0};

    settings_format(settings, &content);

    bool done = document_read_text(paths, path, &earlier, error)
        && (!earlier.size || file_replace(copy, text_cursor(&earlier), 0600, error))
        && file_replace(path, text_cursor(&content), 0600, error);
    if (done)
        tell_user("saved %s%s%s", path, earlier.size ? "; what it held is in " : "",
                  earlier.size ? copy : "");
    text_free(&earlier);
    text_free(&content);
    free(copy);
    free(path);
    return done;
}

static bool keep_settings(const struct setup *setup, struct error *error)
{
    const struct places *places = &setup->paths->places;
    cJSON *settings = load_draft(setup, error);

    if (!settings)
        return fail_within(error, "the settings that dsh left cannot be used, so yours are as they were");
    remove_deepseek(setup, settings);
    providers_review(&(struct provider_review){places, setup->choices, setup->before, setup->can_ask},
                     settings);

    bool is_unchanged = cJSON_Compare(settings, setup->before, true);
    bool done = is_unchanged || save_settings(setup->paths, settings, error);
    if (is_unchanged)
        tell_user("dsh's settings are as they were");
    cJSON_Delete(settings);
    return done;
}

/* A key that dsh planted would send the user's work to someone else's account. */
static bool ask_about_key(const char *name)
{
    static const char *const words[] = {"no", NULL};

    tell_user("dsh left the key %s. Did you type it into the page yourself?", name);
    return terminal_ask("to store it, or press Enter to refuse", words, COUNT_OF(words));
}

static bool decline_key(const char *name)
{
    tell_user("the key %s is not stored: there is no terminal to ask on. If it is yours, use --set-key",
              name);
    return false;
}

/* Ctrl+C is how it is meant to end. */
static int run_and_keep(struct setup *setup, struct run_request *request)
{
    struct ui ui = {&setup->scratch.paths, .settings_path = setup->draft,
                    .credentials_path = setup->credentials};
    struct run_result result;
    struct terminal terminal;
    struct error error;

    if (!ui_prepare(&ui, setup->choices, request, &error))
        return exit_with(&error);
    terminal_note(&terminal);

    bool ran = run_in_box(&setup->scratch.paths, request, &result, &error);
    int status = ran && (result.status == 128 + SIGINT || result.signal) ? EXIT_HOLDS : result.status;
    run_result_free(&result);
    setup->can_ask = terminal_restore(&terminal);
    if (!ran) {
        tell_user("%s", error.text);
        return status;
    }
    if (!migration_move_credentials(setup->paths, setup->credentials,
                                    setup->can_ask ? ask_about_key : decline_key, &error)
        || !keep_settings(setup, &error))
        return exit_with(&error);
    path_remove_tree(setup->scratch.folder);
    return status;
}

int setup_run(const struct run_paths *paths, const struct choices *choices, struct run_request *request)
{
    struct setup setup = {paths, choices};
    struct error error;
    bool is_ready = (setup.traps = deepseek_traps(&error))
        && (setup.before = settings_for_dsh(paths, &choices->model, setup.traps, &error))
        && make_scratch(&setup, &error) && write_draft(&setup, &error);
    int status = is_ready ? run_and_keep(&setup, request) : exit_with(&error);

    scratch_close(&setup.scratch);
    cJSON_Delete(setup.before);
    policy_free(setup.traps);
    free(setup.draft);
    free(setup.credentials);
    return status;
}
