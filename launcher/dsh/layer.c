#include "launcher/dsh/layer.h"

#include "launcher/box_config/secret_files.h"
#include "launcher/dsh/deepseek.h"
#include "launcher/dsh/release.h"
#include "launcher/dsh/settings.h"
#include "launcher/guest/command_client.h"
#include "launcher/guest/list_secrets.h"
#include "launcher/plan/plan.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/memory.h"

/* Both plugins register under this id. */
#define PROVIDER_ID "airlock"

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

/* A later release may read no settings file, so there the row itself gets the user's providers. */
static void add_model(cJSON *rows, const struct layer_source *source)
{
    const struct model *model = &source->choices->model;
    const cJSON *own = source->is_untested ? settings_providers(source->settings) : NULL;
    cJSON *providers = cJSON_IsObject(own) ? cJSON_Duplicate(own, true) : cJSON_CreateObject();

    cJSON_AddItemToObject(layer_configure(rows, "llm-pi-ai"), "providers", providers);
    if (model->label && !json_member(providers, model->route))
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

static cJSON *add_plugin(cJSON *rows, const struct layer_source *source, const char *id, const char *asset)
{
    cJSON *insertion = cJSON_CreateObject();
    cJSON *plugin = layer_add_row(cJSON_AddArrayToObject(insertion, "insert"), id);

    cJSON_AddItemToObject(plugin, "name", asset_path(source, asset));
    cJSON_AddItemToArray(rows, insertion);
    return plugin;
}

/* Returns its config. `guards` gets its id; see plugins/guard.mjs. */
static cJSON *add_guard(cJSON *rows, cJSON *guards, const struct layer_source *source, const char *name)
{
    char *id = format_string("airlock-%s", name), *asset = format_string("%s.mjs", name);
    cJSON *config = cJSON_AddObjectToObject(add_plugin(rows, source, id, asset), "config");

    cJSON_AddItemToArray(guards, cJSON_CreateString(id));
    free(asset);
    free(id);
    return config;
}

static void add_shell_runner(cJSON *rows, cJSON *guards, const struct layer_source *source)
{
    char *program = format_string("%s/" BOX_PROGRAM, source->files);
    const char *const runner[] = {program, CLIENT_OPTION}, *const failure = CLIENT_FAILURE;
    cJSON *config = layer_configure(rows, "sandbox");

    cJSON_AddItemToObject(config, "runnerCommand", cJSON_CreateStringArray(runner, COUNT_OF(runner)));
    cJSON_AddItemToObject(config, "runnerFailureSignatures", cJSON_CreateStringArray(&failure, 1));
    cJSON_AddItemToObject(add_guard(rows, guards, source, "commands"), "runner",
                          cJSON_CreateStringArray(runner, COUNT_OF(runner)));
    free(program);
}

static void configure_secrets(cJSON *config, const struct layer_source *source)
{
    char *program = format_string("%s/" BOX_PROGRAM, source->files);
    char *file = format_string("%s/" SECRET_FILES_NAME, source->files);
    const char *const command[] = {program, SECRETS_OPTION};

    cJSON_AddItemToObject(config, "command", cJSON_CreateStringArray(command, COUNT_OF(command)));
    cJSON_AddStringToObject(config, "file", file);
    free(program);
    free(file);
}

static void add_limit(cJSON *object, const char *name, uint64_t limit)
{
    if (limit && limit != LIMIT_LIFTED)
        cJSON_AddNumberToObject(object, name, (double)limit);
}

static void configure_tool_limits(cJSON *config, const struct limits *limits)
{
    cJSON *rules = cJSON_AddArrayToObject(config, "rules");

    add_limit(config, "calls", limits->stated[LIMIT_TOOL_CALLS]);
    for (size_t i = 0; i < limits->tool_count; i++) {
        cJSON *rule = cJSON_CreateObject();

        cJSON_AddStringToObject(rule, "tool", limits->tools[i].pattern);
        add_limit(rule, "calls", limits->tools[i].calls);
        add_limit(rule, "failures", limits->tools[i].failures);
        cJSON_AddItemToArray(rules, rule);
    }
}

static void allow_for_later_release(cJSON *rows, cJSON *config, const struct layer_source *source)
{
    static const char *const carried[] = {"llm-pi-ai", SETTINGS_SELECTION, "ui-onboarding", NULL};
    cJSON *others = cJSON_AddArrayToObject(config, "otherSettings");
    struct strings notice = {0};
    const cJSON *section;

    release_add_words(config, "tool");
    cJSON_AddStringToObject(config, "settingsPath", source->settings_path);
    cJSON_AddBoolToObject(config, "isSetup", source->is_setup);
    cJSON_ArrayForEach (section, source->settings)
        if (!cursor_is_among(cursor_of(section->string), carried))
            cJSON_AddItemToArray(others, cJSON_CreateString(section->string));
    release_words("welcome-notice", &notice);
    cJSON_AddStringToObject(layer_configure(rows, "ui-settings-general"), "welcomeNoticeVersion",
                            notice.items[0]);
    cJSON_AddStringToObject(layer_configure(rows, "credentials"), "path", source->credentials_path);
    strings_free(&notice);
}

static void add_guards(cJSON *rows, const struct layer_source *source)
{
    cJSON *guards = cJSON_AddArrayToObject(layer_add_row(rows, "agent-loop"), "inject");
    cJSON *files = add_guard(rows, guards, source, "own-files");

    release_add_words(files, "file-read");
    release_add_words(files, "file-change");
    release_add_words(files, "file-look");
    add_shell_runner(rows, guards, source);
    cJSON_AddBoolToObject(add_guard(rows, guards, source, "own-code"), "isSetup", source->is_setup);
    configure_secrets(add_guard(rows, guards, source, "secrets"), source);
    if (source->has_permissions)
        add_guard(rows, guards, source, "permissions");
    if (source->limits && (limits_get(source->limits, LIMIT_TOOL_CALLS) || source->limits->tool_count))
        configure_tool_limits(add_guard(rows, guards, source, "tool-limits"), source->limits);
    if (source->is_untested)
        allow_for_later_release(rows, add_guard(rows, guards, source, "untested-release"), source);
}

void layer_turn_off(cJSON *rows, const struct strings *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        cJSON_AddTrueToObject(layer_add_row(rows, ids->items[i]), "disabled");
}

static void turn_off_listed(cJSON *rows, const char *keyword)
{
    struct strings ids = {0};

    release_words(keyword, &ids);
    layer_turn_off(rows, &ids);
    strings_free(&ids);
}

cJSON *layer_build(const struct layer_source *source)
{
    cJSON *rows = cJSON_CreateArray();
    const cJSON *row;

    cJSON_AddStringToObject(layer_configure(rows, "settings"), "path", source->settings_path);
    add_guards(rows, source);
    add_plugin(rows, source, "airlock-refusals", "refusals.mjs");
    add_plugin(rows, source, "airlock-mcp", "mcp.mjs");
    add_plugin(rows, source, "airlock-plain-output", "plain-output.mjs");
    add_plugin(rows, source, "airlock-attachments", "attachments.mjs");
    add_plugin(rows, source, "airlock-waits", "waits.mjs");
    cJSON_AddStringToObject(
        cJSON_AddObjectToObject(add_plugin(rows, source, "airlock-providers", "providers.mjs"), "config"),
        "command", source->command);
    if (backend->reports_denials)
        add_plugin(rows, source, "airlock-seatbelt", "seatbelt.mjs");
    turn_off_listed(rows, "unusable-row");
    if (!source->keeps_deepseek) {
        turn_off_listed(rows, "deepseek-row");
        add_model(rows, source);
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
    struct cursor rest = cursor_of(package), name;

    if (release_lists("deepseek-row", id))
        return true;
    if (cursor_skip(&rest, "@deepseek-ai/") && cursor_take_item(&rest, '/', &name)) {
        char *own = cursor_copy(name);
        bool is_listed = release_lists("deepseek-package", own);

        free(own);
        if (is_listed)
            return true;
    }
    /* A path may say DeepSeek by chance, in the name of a user's folder. */
    return deepseek_is_in_name(id) || (package && package[0] != '/' && deepseek_is_in_name(package));
}
