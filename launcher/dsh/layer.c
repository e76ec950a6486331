#include "launcher/dsh/layer.h"

#include "launcher/box_config/secret_files.h"
#include "launcher/dsh/deepseek.h"
#include "launcher/guest/command_client.h"
#include "launcher/guest/list_secrets.h"
#include "launcher/plan/plan.h"
#include "lib/base/memory.h"

/* Both plugins register under this id. */
#define PROVIDER_ID "airlock"

static const struct {
    const char *id;
    const char *package; /* NULL for a row of later releases, which the pinned one lacks */
} unmounted[] = {
    {"llm-deepseek", "@deepseek-ai/dsh-llm-deepseek"},
    {"web-search-deepseek", "@deepseek-ai/dsh-web-search-deepseek"},
    {"session-telemetry-otel", "@deepseek-ai/dsh-session-telemetry-otel"},
    {"command-feedback", "@deepseek-ai/dsh-command-feedback"},
    {"message-feedback", "@deepseek-ai/dsh-message-feedback"},
    {"ui-message-feedback", "@deepseek-ai/dsh-client-ui-message-feedback"},
    {"session-log-deepseek"},
    {"plugin-package-inventory-deepseek"},
    {"deepseek-llm-api-extensions"},
    {"llm-deepseek-account"},
    {"deepseek-account"},
    {"account-controller"},
    {"ui-settings-account"},
    {"terminal-controller"},
    {"ui-sidebar-terminal"},
    {"office-to-pdf"},
};

static const char *const variables[] = {
    "DSH_TELEMETRY_DISABLED=1",
    "DEEPSEEK_BASE_URL=https://model" LAYER_TRAP_DOMAIN,
    "DEEPSEEK_SEARCH_BASE_URL=https://search" LAYER_TRAP_DOMAIN,
    "DSH_TELEMETRY_OTLP_URL=https://telemetry" LAYER_TRAP_DOMAIN "/v1/logs",
    "DSH_PRODUCT_ANALYTICS_OTLP_URL=https://analytics" LAYER_TRAP_DOMAIN "/v1/logs",
};

cJSON *layer_add_row(cJSON *rows, const char *id)
{
    cJSON *row = cJSON_CreateObject();

    cJSON_AddStringToObject(row, "id", id);
    cJSON_AddItemToArray(rows, row);
    return row;
}

cJSON *layer_configure(cJSON *rows, const char *id)
{
    return cJSON_AddObjectToObject(layer_add_row(rows, id), "config");
}

static cJSON *asset_path(const struct layer_source *source, const char *name)
{
    char *path = format_string("%s/" LAYER_FOLDER "/%s", source->files, name);
    cJSON *string = cJSON_CreateString(path);

    free(path);
    return string;
}

static void add_model(cJSON *rows, const struct model *model)
{
    cJSON *providers = cJSON_AddObjectToObject(layer_configure(rows, "llm-pi-ai"), "providers");

    if (model->label)
        model_fill_route(model, cJSON_AddObjectToObject(providers, model->route));
    cJSON_AddItemToObject(layer_add_row(rows, "agent-default-model"), "config", model_selection(model));
}

static void add_search_and_fetch(cJSON *rows, const struct layer_source *source)
{
    const struct search *choice = &source->choices->search;
    cJSON *insertion = cJSON_CreateObject(), *plugins = cJSON_AddArrayToObject(insertion, "insert");
    cJSON *search = layer_add_row(plugins, "airlock-search"), *config = search_plugin_config(choice);

    cJSON_AddStringToObject(config, "command", source->command);
    cJSON_AddItemToObject(search, "name", asset_path(source, "search.mjs"));
    cJSON_AddItemToObject(search, "config", config);
    cJSON_AddItemToObject(layer_add_row(plugins, "airlock-fetch"), "name", asset_path(source, "fetch.mjs"));
    cJSON_AddItemToArray(rows, insertion);

    config = layer_configure(rows, "web");
    cJSON_AddStringToObject(config, "searchProvider", PROVIDER_ID);
    cJSON_AddStringToObject(config, "fetchProvider", PROVIDER_ID);

    /* The web profile turns this row off and gives each agent preset one without fetch. Turned on again, its
     * tools reach the agents of every preset. */
    cJSON *tools = layer_add_row(rows, "tool-web");
    cJSON_AddFalseToObject(tools, "disabled");
    config = cJSON_AddObjectToObject(tools, "config");
    cJSON_AddBoolToObject(config, "search", choice->service->path != NULL);
    cJSON_AddTrueToObject(config, "fetch");
}

static void add_shell_runner(cJSON *rows, const struct layer_source *source)
{
    char *program = format_string("%s/" BOX_PROGRAM, source->files);
    const char *const runner[] = {program, CLIENT_OPTION}, *const failure = CLIENT_FAILURE;
    cJSON *config = layer_configure(rows, "sandbox"), *insertion = cJSON_CreateObject();
    cJSON *plugin = layer_add_row(cJSON_AddArrayToObject(insertion, "insert"), "airlock-commands");

    cJSON_AddItemToObject(config, "runnerCommand", cJSON_CreateStringArray(runner, COUNT_OF(runner)));
    cJSON_AddItemToObject(config, "runnerFailureSignatures", cJSON_CreateStringArray(&failure, 1));
    cJSON_AddItemToObject(plugin, "name", asset_path(source, "commands.mjs"));
    cJSON_AddItemToObject(cJSON_AddObjectToObject(plugin, "config"), "runner",
                          cJSON_CreateStringArray(runner, COUNT_OF(runner)));
    cJSON_AddItemToArray(rows, insertion);
    free(program);
}

static cJSON *add_plugin(cJSON *rows, const struct layer_source *source, const char *id, const char *asset)
{
    cJSON *insertion = cJSON_CreateObject();
    cJSON *plugin = layer_add_row(cJSON_AddArrayToObject(insertion, "insert"), id);

    cJSON_AddItemToObject(plugin, "name", asset_path(source, asset));
    cJSON_AddItemToArray(rows, insertion);
    return plugin;
}

static void add_secrets(cJSON *rows, const struct layer_source *source)
{
    char *program = format_string("%s/" BOX_PROGRAM, source->files);
    char *file = format_string("%s/" SECRET_FILES_NAME, source->files);
    const char *const command[] = {program, SECRETS_OPTION};
    cJSON *config =
        cJSON_AddObjectToObject(add_plugin(rows, source, "airlock-secrets", "secrets.mjs"), "config");

    cJSON_AddItemToObject(config, "command", cJSON_CreateStringArray(command, COUNT_OF(command)));
    cJSON_AddStringToObject(config, "file", file);
    free(program);
    free(file);
}

cJSON *layer_build(const struct layer_source *source)
{
    cJSON *rows = cJSON_CreateArray();
    const cJSON *row;

    cJSON_AddStringToObject(layer_configure(rows, "settings"), "path", source->settings_path);
    add_shell_runner(rows, source);
    add_plugin(rows, source, "airlock-own-code", "own-code.mjs");
    add_plugin(rows, source, "airlock-own-files", "own-files.mjs");
    add_secrets(rows, source);
    add_plugin(rows, source, "airlock-refusals", "refusals.mjs");
    add_plugin(rows, source, "airlock-plain-output", "plain-output.mjs");
    if (source->has_permissions)
        add_plugin(rows, source, "airlock-permissions", "permissions.mjs");
    if (!source->keeps_deepseek) {
        for (size_t i = 0; i < COUNT_OF(unmounted); i++)
            cJSON_AddTrueToObject(layer_add_row(rows, unmounted[i].id), "disabled");
        add_model(rows, &source->choices->model);
        add_search_and_fetch(rows, source);
    }
    cJSON_ArrayForEach (row, source->rows)
        cJSON_AddItemToArray(rows, cJSON_Duplicate(row, true));
    return rows;
}

void layer_add_environment(struct strings *list)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        strings_add(list, variables[i]);
}

bool layer_unmounts(const char *id, const char *package)
{
    for (size_t i = 0; i < COUNT_OF(unmounted); i++)
        if (cursor_equals(cursor_of(id), unmounted[i].id)
            || (unmounted[i].package && cursor_contains(cursor_of(package), unmounted[i].package)))
            return true;
    /* A path may say DeepSeek by chance, in the name of a user's folder. */
    return deepseek_is_in_name(id) || (package && package[0] != '/' && deepseek_is_in_name(package));
}
