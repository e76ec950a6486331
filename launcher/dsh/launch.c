#include "launcher/dsh/launch.h"

#include "launcher/dsh/deepseek.h"
#include "launcher/dsh/earlier_sessions.h"
#include "launcher/dsh/layer.h"
#include "launcher/dsh/release.h"
#include "launcher/dsh/settings.h"
#include "launcher/dsh/settings_check.h"
#include "lib/base/memory.h"
#include "lib/policy/load.h"

#define SETTINGS_COPY LAYER_FOLDER "/settings.json"

bool launch_check_model(const struct model *model, const struct places *places, struct error *error)
{
    if (model->label)
        return !model->needs_key || choices_check_key(places, model->key, error)
            || fail_within(error, "%s needs a key", model->label);

    char *command = choices_command(places);
    fail(error,
         "no model is chosen yet. For a hosted one:\n"
         "  %s --set-key ANTHROPIC_API_KEY\n"
         "  %s --model anthropic/claude-sonnet-4-5\n"
         "For an OpenAI-compatible server:\n"
         "  %s --model local/NAME --base-url http://localhost:8000/v1\n"
         "Or in the browser:\n"
         "  %s --setup",
         command, command, command, command);
    free(command);
    return false;
}

static bool add_settings_copy(struct boot *boot, struct run_request *request, struct error *error)
{
    boot->settings = settings_for_dsh(boot->paths, &boot->launch->choices->model, boot->traps, error);
    if (!boot->settings)
        return false;

    char *text = cJSON_Print(boot->settings);
    box_request_add_file(&request->box, SETTINGS_COPY, text);
    free(text);
    return true;
}

static void build_layer(struct boot *boot, const struct run_request *request)
{
    const struct launch *launch = boot->launch;
    char *copy = format_string("%s/" SETTINGS_COPY, boot->paths->files);
    char *credentials = format_string("%s/storages/credentials.yaml", boot->paths->dsh_home);
    char *command = choices_command(&boot->paths->places);
    struct layer_source source = {.choices = launch->choices,
                                  .files = boot->paths->files,
                                  .settings_path = launch->settings_path ? launch->settings_path : copy,
                                  .settings = boot->settings,
                                  .credentials_path = credentials,
                                  .command = command,
                                  .rows = launch->rows,
                                  .limits = &request->limits,
                                  .has_permissions = request->authorizer != NULL,
                                  .is_setup = launch->settings_path != NULL,
                                  .is_untested = !release_is_tested(boot->install.version),
                                  .keeps_deepseek = launch->keeps_deepseek};

    boot->layer = layer_build(&source);
    boot->layer_text = cJSON_Print(boot->layer);
    free(command);
    free(credentials);
    free(copy);
}

/* dsh calls no server without some key. A placeholder, where there is one, outranks this. */
static void add_missing_key(const struct model *model, struct run_request *request)
{
    if (model->label && !model->needs_key)
        strings_printf(&request->box.environment, "%s=none", model->key);
}

static void add_environment(const struct launch *launch, struct run_request *request)
{
    const struct choices *choices = launch->choices;

    if (!launch->keeps_deepseek)
        layer_add_environment(&request->box.environment);
    add_missing_key(&choices->model, request);
    for (size_t i = 0; i < choices->others.count; i++)
        add_missing_key(&choices->others.items[i], request);
}

static bool prepare_profile(struct boot *boot, struct run_request *request, struct error *error)
{
    const struct launch *launch = boot->launch;

    if (!launch->needs_no_model && !launch_check_model(&launch->choices->model, &boot->paths->places, error))
        return false;
    boot->traps = deepseek_traps(error);
    if (!boot->traps)
        return false;
    if (!launch->settings_path && !add_settings_copy(boot, request, error))
        return false;
    build_layer(boot, request);
    add_environment(launch, request);
    if (launch->choices->model.label)
        request->proxy.model_url = model_url(&launch->choices->model);
    if (!settings_check_pass(boot, request, error))
        return false;
    return earlier_sessions_move(boot, error);
}

bool launch_prepare(const struct launch *launch, const struct run_paths *paths, struct run_request *request,
                    struct error *error)
{
    struct boot boot = {.launch = launch, .paths = paths};
    bool done = invocation_parse(&boot.invocation, launch->words, error)
        && install_find(&boot.install, &paths->boundary, error)
        && (!boot.invocation.profile || prepare_profile(&boot, request, error));

    if (done) {
        boot_add_command(&boot, launch->preload, &request->box);
        strings_add_all(&request->box.command, &boot.invocation.rest);
        request->proxy.model = launch->choices->model.label;
        request->proxy.search = launch->choices->search.endpoint;
        request->proxy.explains = true;
        request->box.runs_commands = boot.invocation.profile != NULL;
    }
    strings_free(&boot.turned_off);
    free(boot.layer_text);
    cJSON_Delete(boot.layer);
    cJSON_Delete(boot.settings);
    if (boot.traps)
        policy_free(boot.traps);
    invocation_free(&boot.invocation);
    install_free(&boot.install);
    return done;
}
