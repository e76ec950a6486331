#include "launcher/dsh/model.h"

#include <ctype.h>
#include <string.h>

#include "launcher/dsh/deepseek.h"
#include "launcher/dsh/service.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/policy/url.h"

enum { PROVIDER_LIMIT = 64, MODEL_ID_LIMIT = 256 };

/* The one query that a base URL may have. plugins/providers.mjs knows Azure by it. */
#define AZURE_QUERY "?api-version="
/* The only other region in dsh's catalogue, for the models whose names start with "eu.". */
#define BEDROCK_IN_EUROPE "https://bedrock-runtime.eu-central-1.amazonaws.com"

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

/* Takes Azure's query off the end of a URL. */
static struct cursor take_query(struct cursor *url)
{
    struct cursor version = *url, before;

    if (!cursor_take_until(&version, AZURE_QUERY, &before) || !version.size
        || !cursor_is_all(version, is_provider_byte))
        return cursor_of("");

    struct cursor query = {url->data + before.size, url->size - before.size};
    *url = before;
    return query;
}

static struct url parse_url(const char *checked)
{
    struct cursor text = cursor_of(checked);
    struct url url = {0};

    take_query(&text);
    BEST_EFFORT(url_parse(text, &url, NULL));
    return url;
}

static const struct protocol *guess_protocol(const char *name, const char *address)
{
    const struct provider *provider = provider_find(name);
    struct url url = parse_url(address);

    if (protocol_of_endpoint(url.rest))
        return protocol_of_endpoint(url.rest);
    if (!url.rest.size && cursor_starts_with(url.authority, "bedrock-runtime"))
        return &protocol_bedrock;
    /* Bedrock and Gemini have a second API in OpenAI's style, below /openai. */
    if (!provider || (provider->protocol->route && cursor_contains(url.rest, "/openai")))
        return &protocol_completions;
    return provider->protocol;
}

/* Allocated. A bare host of Azure's or Gemini's gets the path that their own clients would add. */
static char *base_of(const char *address, const struct protocol *protocol, struct cursor query)
{
    struct cursor base = cursor_of(address);
    struct url url = parse_url(address);

    if (!url.rest.size && cursor_ends_with(url.authority, ".azure.com") && protocol != &protocol_messages)
        return format_string("%s/openai/v1", address);
    if (!url.rest.size && protocol == &protocol_gemini)
        return format_string("%s/v1beta", address);
    if (cursor_ends_with(url.rest, protocol->endpoint))
        base.size -= strlen(protocol->endpoint);
    else if (protocol->version && cursor_ends_with(url.rest, protocol->version))
        base.size -= strlen(protocol->version);
    return format_string("%.*s%.*s", CURSOR_FORMAT(base), CURSOR_FORMAT(query));
}

static bool read_base_url(struct model *model, const char *typed, const char *api, struct error *error)
{
    struct cursor rest = cursor_trim(cursor_of(typed)), query = take_query(&rest);
    char *plain = cursor_copy(rest), *address = service_url_parse(plain, "", error);

    free(plain);
    if (!address)
        return fail_within(error, "--base-url");
    model->protocol = api ? protocol_find(api) : guess_protocol(model->provider, address);
    if (model->protocol) {
        model->base_url = base_of(address, model->protocol, query);
        model->route = model->protocol->route ? model->protocol->route : model->provider;
    }
    free(address);
    return model->protocol || fail(error, "dsh has no protocol of that name");
}

static bool find_built_in(struct model *model, struct error *error)
{
    const struct provider *provider = provider_find(model->provider);

    if (!provider)
        return fail(error,
                    "\"%s\" is not a built-in provider (anthropic, openai, gemini, openrouter, ollama, "
                    "amazon-bedrock and more, which --setup lists); for any other server, add --base-url URL",
                    model->provider);
    if (!provider->url)
        return fail(error, "%s has no usual address; add --base-url URL", provider->name);
    model->built_in = provider;
    model->protocol = provider->is_gateway ? &protocol_of_gateways : provider->protocol;
    model->route = provider->route ? provider->route : provider->name;
    model->needs_key = !provider->is_local;
    return true;
}

bool model_parse_with_api(struct model *model, const char *label, const char *base_url, const char *api,
                          struct error *error)
{
    *model = (struct model){0};
    if (!read_label(model, label, error))
        return false;
    if (deepseek_is_in_name(model->provider))
        return fail(error,
                    "DeepSeek's service is always trapped, so \"%s\" cannot be the provider; "
                    "its open models work from a server of your own: --model ollama/deepseek-r1",
                    model->provider);
    if (!(base_url ? read_base_url(model, base_url, api, error) : find_built_in(model, error)))
        return false;
    /* Bedrock has the name in the path, where no rule passes an escaped slash. */
    return model->protocol != &protocol_bedrock || !strchr(model->id, '/')
        || fail(error,
                "an ARN cannot name a model on Bedrock here; use the id of the model or of its inference "
                "profile");
}

bool model_parse(struct model *model, const char *label, const char *base_url, struct error *error)
{
    return model_parse_with_api(model, label, base_url, NULL, error);
}

void model_free(struct model *model)
{
    free(model->label);
    free(model->provider);
    free(model->base_url);
    free(model->key);
    *model = (struct model){0};
}

const char *model_url(const struct model *model)
{
    if (!model->built_in)
        return model->base_url;
    if (model->protocol == &protocol_bedrock && cursor_starts_with(cursor_of(model->id), "eu."))
        return BEDROCK_IN_EUROPE;
    return model->built_in->url;
}

static char *url_with_path(const struct model *model, const char *path)
{
    struct cursor base = cursor_of(model_url(model)), query = take_query(&base);

    return format_string("%.*s%s%.*s", CURSOR_FORMAT(base), path, CURSOR_FORMAT(query));
}

char *model_typed_url(const struct model *model)
{
    bool is_guessed = guess_protocol(model->provider, model->base_url) == model->protocol;

    return url_with_path(model, is_guessed ? "" : model->protocol->endpoint);
}

char *model_listing_url(const struct model *model)
{
    const char *const *path = model->protocol->paths;

    while (!cursor_ends_with(cursor_of(*path), "/models"))
        path++;
    return url_with_path(model, *path);
}

bool model_shares_server(const struct model *one, const struct model *other)
{
    struct endpoint here = parse_url(model_url(one)).endpoint, there = parse_url(model_url(other)).endpoint;

    return here.port == there.port && host_equals(&here.host, &there.host);
}

void model_add_rules(const struct model *model, cJSON *rules)
{
    if (!model->label)
        return;
    if (model->built_in && model->built_in->has_preset) {
        service_add_preset(rules, model->provider);
        return;
    }

    struct cursor base = cursor_of(model_url(model));
    const char *header = take_query(&base).size ? "api-key" : model->protocol->header;
    char *url = cursor_copy(base);
    cJSON *rule = service_add_rule(rules, url, model->protocol->paths, model->key);

    cJSON_AddTrueToObject(rule, "model_api");
    if (header)
        cJSON_AddStringToObject(rule, "header", header);
    if (model->built_in)
        cJSON_DeleteItemFromObjectCaseSensitive(rule, "private");
    else
        cJSON_AddTrueToObject(rule, "key_optional");
    free(url);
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

void model_point_route(const struct model *model, cJSON *route)
{
    const struct provider *provider = model->built_in;
    const char *own_api = model->protocol->route ? NULL : model->protocol->api;
    const char *const fields[][2] = {
        {"apiKeyEnv", model->key},
        {"api", provider ? provider->api : own_api},
        {"baseURL", !provider || provider->tells_url ? model_url(model) : NULL},
    };

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        cJSON_DeleteItemFromObjectCaseSensitive(route, fields[i][0]);
        if (fields[i][1])
            cJSON_AddStringToObject(route, fields[i][0], fields[i][1]);
    }
}

void model_fill_route(const struct model *model, cJSON *route)
{
    list_model(model, route);
    cJSON_DeleteItemFromObjectCaseSensitive(route, "modelOverrides"); /* dsh refuses them beside a list */
    model_point_route(model, route);
}

cJSON *model_selection(const struct model *model)
{
    cJSON *selection = cJSON_CreateObject();

    cJSON_AddStringToObject(selection, "provider", model->label ? model->route : "none");
    cJSON_AddStringToObject(selection, "model", model->label ? model->id : "none");
    return selection;
}
