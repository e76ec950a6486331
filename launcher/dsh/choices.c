#include "launcher/dsh/choices.h"

#include <errno.h>
#include <unistd.h>

#include "launcher/dsh/layer.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/keys/keystore.h"

enum { CHOICE_FILE_LIMIT = 256 * 1024 };

/* Reads what is saved, which is NULL where nothing is. */
typedef bool choice_reader(struct choices *choices, const cJSON *saved, struct error *error);

const struct model *models_find(const struct models *models, const char *route)
{
    for (size_t i = 0; i < models->count; i++)
        if (cursor_equals(cursor_of(route), models->items[i].route))
            return &models->items[i];
    return NULL;
}

void models_put(struct models *models, const struct model *model)
{
    const struct model *same = models_find(models, model->route);
    size_t index = same ? (size_t)(same - models->items) : models->count;

    if (same)
        model_free(&models->items[index]);
    else
        models->items = grow_array(models->items, models->count++, sizeof *model);
    BEST_EFFORT(model_parse_with_api(&models->items[index], model->label, model->base_url,
                                     model->protocol->api, NULL));
}

void models_free(struct models *models)
{
    for (size_t i = 0; i < models->count; i++)
        model_free(&models->items[i]);
    free(models->items);
    *models = (struct models){0};
}

static bool has_name(const cJSON *saved, struct error *error)
{
    return json_string(saved, "name") || fail(error, "it has no \"name\"");
}

/* A URL that was saved with no protocol speaks OpenAI's chat completions, whatever its provider. */
static bool read_entry(struct model *model, const cJSON *saved, struct error *error)
{
    const char *api = json_string(saved, "api");

    return has_name(saved, error)
        && model_parse_with_api(model, json_string(saved, "name"), json_string(saved, "url"),
                                api ? api : protocol_completions.api, error);
}

static bool read_model(struct choices *choices, const cJSON *saved, struct error *error)
{
    return !saved || read_entry(&choices->model, saved, error);
}

/* The chosen model keeps its route and its server to itself. */
static bool read_others(struct choices *choices, const cJSON *saved, struct error *error)
{
    const struct model *chosen = &choices->model;
    bool is_read = !saved || cJSON_IsArray(saved) || fail(error, "it is not a list");

    for (const cJSON *entry = saved ? saved->child : NULL; is_read && entry; entry = entry->next) {
        struct model other = {0};

        is_read = read_entry(&other, entry, error);
        if (is_read
            && !(chosen->label
                 && (cursor_equals(cursor_of(other.route), chosen->route)
                     || model_shares_server(&other, chosen))))
            models_put(&choices->others, &other);
        model_free(&other);
    }
    return is_read;
}

static bool read_search(struct choices *choices, const cJSON *saved, struct error *error)
{
    return (!saved || has_name(saved, error))
        && search_parse(&choices->search, json_string(saved, "name"), json_string(saved, "url"), error);
}

static char *choice_path(const char *config, const char *kind)
{
    return format_string("%s/%s.json", config, kind);
}

static bool load(struct choices *choices, const char *config, const char *kind, choice_reader *reader,
                 struct error *error)
{
    char *path = choice_path(config, kind);
    struct text content = {0};
    cJSON *saved = NULL;
    struct error cause;
    bool done;

    if (file_read(path, CHOICE_FILE_LIMIT, &content, &cause))
        done = (saved = json_parse(text_cursor(&content), &cause)) != NULL && reader(choices, saved, &cause);
    else
        done = errno == ENOENT && reader(choices, NULL, &cause);
    if (!done && reader == read_others)
        fail(error, "%s: %s; fix it, or move it away and add the providers again with --setup", path,
             cause.text);
    else if (!done)
        fail(error, "%s: %s; choose again with dsh-airlock --%s", path, cause.text, kind);
    cJSON_Delete(saved);
    text_free(&content);
    free(path);
    return done;
}

static cJSON *new_entry(const char *name, const char *url)
{
    cJSON *entry = cJSON_CreateObject();

    cJSON_AddStringToObject(entry, "name", name);
    if (url)
        cJSON_AddStringToObject(entry, "url", url);
    return entry;
}

static cJSON *entry_of(const struct model *model)
{
    cJSON *entry = new_entry(model->label, model->base_url);

    if (model->base_url && model->protocol != &protocol_completions)
        cJSON_AddStringToObject(entry, "api", model->protocol->api);
    return entry;
}

/* Frees `value`. */
static bool save(const struct places *places, const char *kind, cJSON *value, struct error *error)
{
    char *path = choice_path(places->config, kind), *json = cJSON_Print(value);
    char *content = format_string("%s\n", json);
    bool done = file_replace(path, cursor_of(content), 0600, error);

    cJSON_Delete(value);
    free(content);
    free(json);
    free(path);
    return done;
}

static bool parse_typed(struct choices *choices, const struct typed_choices *typed, struct error *error)
{
    *choices = (struct choices){0};
    return (!typed->model || model_parse(&choices->model, typed->model, typed->base_url, error))
        && (!typed->search || search_parse(&choices->search, typed->search, typed->search_url, error));
}

bool choices_load(struct choices *choices, const struct places *places, const struct typed_choices *typed,
                  struct error *error)
{
    const char *search_config = choices_have_saved(places, "search") ? places->config : places->shared_config;

    return parse_typed(choices, typed, error)
        && (typed->model || load(choices, places->config, "model", read_model, error))
        && load(choices, places->config, "providers", read_others, error)
        && (typed->search || load(choices, search_config, "search", read_search, error));
}

bool choices_save_model(const struct places *places, const struct model *model, struct error *error)
{
    return save(places, "model", entry_of(model), error);
}

bool choices_save_others(const struct places *places, const struct models *others, struct error *error)
{
    cJSON *list = cJSON_CreateArray();

    for (size_t i = 0; i < others->count; i++)
        cJSON_AddItemToArray(list, entry_of(&others->items[i]));
    return save(places, "providers", list, error);
}

bool choices_save(struct choices *choices, const struct places *places, const struct typed_choices *typed,
                  struct error *error)
{
    const struct search *search = &choices->search;

    if (!parse_typed(choices, typed, error))
        return false;
    if (typed->model && !choices_save_model(places, &choices->model, error))
        return false;
    return !typed->search || save(places, "search", new_entry(search->service->name, search->url), error);
}

bool choices_have_saved(const struct places *places, const char *kind)
{
    char *path = choice_path(places->config, kind);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

void choices_free(struct choices *choices)
{
    model_free(&choices->model);
    models_free(&choices->others);
    search_free(&choices->search);
}

char *choices_rules(const struct choices *choices, const struct places *places)
{
    cJSON *rules = cJSON_CreateObject();

    cJSON_AddItemToArray(cJSON_AddArrayToObject(rules, "trap"), cJSON_CreateString(LAYER_TRAP_DOMAIN));
    model_add_rules(&choices->model, rules);
    for (size_t i = 0; i < choices->others.count; i++)
        model_add_rules(&choices->others.items[i], rules);
    /* The default service must open no host for someone who has never set it up. */
    if (choices_check_key(places, choices->search.service->key, NULL))
        search_add_rules(&choices->search, rules);

    char *text = cJSON_PrintUnformatted(rules);
    cJSON_Delete(rules);
    return text;
}

bool choices_check_key(const struct places *places, const char *key, struct error *error)
{
    struct strings stored = {0};
    char *command = choices_command(places);

    keystore_list(places, &stored);

    bool found = !key || strings_contain(&stored, key)
        || fail(error, "no %s is stored; to store it outside the box, run: %s --set-key %s", key, command,
                key);
    free(command);
    strings_free(&stored);
    return found;
}

char *choices_command(const struct places *places)
{
    return places->project ? format_string("dsh-airlock --project %s", places->project)
                           : copy_string("dsh-airlock");
}
