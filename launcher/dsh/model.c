#include "launcher/dsh/model.h"

#include <ctype.h>
#include <string.h>

#include "launcher/dsh/deepseek.h"
#include "launcher/dsh/service.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

enum { PROVIDER_LIMIT = 64, MODEL_ID_LIMIT = 256 };

/* Each has a preset of the same name in allowlists/. */
static const struct provider {
    const char *name;
    const char *route;     /* in dsh's catalogue, where that has another name */
    const char *api;       /* where the catalogue has none for a model that it does not list */
    const char *local_url; /* of a server on the user's machine, which needs no key */
} providers[] = {
    {"anthropic"},
    {"openai"},
    {"gemini", .route = "google"},
    {"openrouter"},
    {"mistral"},
    {"groq"},
    {"xai", .api = "openai-responses"},
    {"ollama", .api = "openai-completions", .local_url = "http://localhost:11434/v1"},
    {"lmstudio", .api = "openai-completions", .local_url = "http://localhost:1234/v1"},
};

static const char *const inference_paths[] = {
    "/chat/completions", "/completions", "/responses", "/embeddings", "/models", "/models/*", NULL,
};

/* NULL with --base-url, whatever the provider is called. */
static const struct provider *built_in(const struct model *model)
{
    for (size_t i = 0; i < COUNT_OF(providers) && !model->base_url; i++)
        if (strcmp(providers[i].name, model->provider) == 0)
            return &providers[i];
    return NULL;
}

static bool is_provider_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '-' || byte == '_' || byte == '.';
}

static bool is_id_byte(uint8_t byte)
{
    return byte >= ' ' && byte != 0x7f;
}

static bool read_label(struct model *model, const char *label, struct error *error)
{
    struct cursor id = cursor_trim(cursor_of(label)), provider;

    if (!cursor_take_until(&id, "/", &provider) || !provider.size || !id.size)
        return fail(error, "a model is written PROVIDER/MODEL, such as anthropic/claude-sonnet-4-5");
    if (provider.size > PROVIDER_LIMIT || !isalpha((uint8_t)provider.data[0])
        || !cursor_is_all(provider, is_provider_byte))
        return fail(error, "a provider's name is a letter, then up to %d letters, digits, -, _ or .",
                    PROVIDER_LIMIT - 1);
    if (id.size > MODEL_ID_LIMIT || !cursor_is_all(id, is_id_byte) || !cursor_is_utf8(id))
        return fail(error, "a model's name is one line of at most %d bytes", MODEL_ID_LIMIT);

    model->provider = cursor_copy(provider);
    model->key = format_string("%s_API_KEY", model->provider);
    for (size_t i = 0; i < provider.size; i++) {
        uint8_t byte = provider.data[i];

        model->provider[i] = tolower(byte);
        model->key[i] = isalnum(byte) ? toupper(byte) : '_';
    }
    model->label = format_string("%s/%.*s", model->provider, CURSOR_FORMAT(id));
    model->id = model->label + provider.size + 1;
    return true;
}

static bool fail_unknown(const struct model *model, struct error *error)
{
    struct text names = {0};

    for (size_t i = 0; i < COUNT_OF(providers); i++)
        text_printf(&names, "%s%s", i ? ", " : "", providers[i].name);
    fail(error, "\"%s\" is not a built-in provider (%s); for an OpenAI-compatible server, add --base-url URL",
         model->provider, text_string(&names));
    text_free(&names);
    return false;
}

bool model_parse(struct model *model, const char *label, const char *base_url, struct error *error)
{
    *model = (struct model){0};
    if (!read_label(model, label, error))
        return false;
    if (deepseek_is_in_name(model->provider))
        return fail(error,
                    "DeepSeek's service is always trapped, so \"%s\" cannot be the provider; "
                    "its open models work from a server of your own: --model ollama/deepseek-r1",
                    model->provider);
    if (base_url) {
        model->base_url = service_url_parse(base_url, inference_paths[0], error);
        model->route = model->provider;
        return model->base_url || fail_within(error, "--base-url");
    }

    const struct provider *provider = built_in(model);
    if (!provider)
        return fail_unknown(model, error);
    model->route = provider->route ? provider->route : provider->name;
    model->needs_key = !provider->local_url;
    return true;
}

void model_free(struct model *model)
{
    free(model->label);
    free(model->provider);
    free(model->base_url);
    free(model->key);
    *model = (struct model){0};
}

void model_add_rules(const struct model *model, cJSON *rules)
{
    if (model->base_url) {
        cJSON *rule = service_add_rule(rules, model->base_url, inference_paths, model->key);

        cJSON_AddTrueToObject(rule, "key_optional");
        cJSON_AddTrueToObject(rule, "model_api");
    } else if (model->label) {
        service_add_preset(rules, model->provider);
    }
}

/* dsh refuses a model that its catalogue lacks, unless the route lists it. */
static void list_model(const struct model *model, cJSON *route)
{
    cJSON *models = cJSON_GetObjectItemCaseSensitive(route, "models"), *entry;

    if (!cJSON_IsArray(models)) {
        cJSON_DeleteItemFromObjectCaseSensitive(route, "models");
        models = cJSON_AddArrayToObject(route, "models");
    }
    cJSON_ArrayForEach (entry, models)
        if (cursor_equals(cursor_of(json_string(entry, "id")), model->id))
            return;

    const cJSON *tuning = json_member(json_member(route, "modelOverrides"), model->id);
    entry = cJSON_IsObject(tuning) ? cJSON_Duplicate(tuning, true) : cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "id", model->id);
    cJSON_AddItemToArray(models, entry);
}

void model_fill_route(const struct model *model, cJSON *route)
{
    const struct provider *provider = built_in(model);
    const char *const fields[][2] = {
        {"apiKeyEnv", model->key},
        {"api", provider ? provider->api : "openai-completions"},
        {"baseURL", provider ? provider->local_url : model->base_url},
        {"modelOverrides", NULL}, /* dsh refuses them beside a list of models */
    };

    list_model(model, route);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        cJSON_DeleteItemFromObjectCaseSensitive(route, fields[i][0]);
        if (fields[i][1])
            cJSON_AddStringToObject(route, fields[i][0], fields[i][1]);
    }
}

cJSON *model_selection(const struct model *model)
{
    cJSON *selection = cJSON_CreateObject();

    cJSON_AddStringToObject(selection, "provider", model->label ? model->route : "none");
    cJSON_AddStringToObject(selection, "model", model->label ? model->id : "none");
    return selection;
}

const char *model_provider_of_route(const char *route)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (providers[i].route && strcmp(providers[i].route, route) == 0)
            return providers[i].name;
    return route;
}
