#include "launcher/dsh/choices.h"

#include <errno.h>
#include <unistd.h>

#include "launcher/dsh/layer.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/keys/keystore.h"

enum { CHOICE_FILE_LIMIT = 16 * 1024 };

static bool parse_model(struct choices *choices, const char *name, const char *url, struct error *error)
{
    return !name || model_parse(&choices->model, name, url, error);
}

static bool parse_search(struct choices *choices, const char *name, const char *url, struct error *error)
{
    return search_parse(&choices->search, name, url, error);
}

static char *choice_path(const char *config, const char *kind)
{
    return format_string("%s/%s.json", config, kind);
}

/* Has `parse` read the saved {"name", "url"}, or two NULLs where nothing is saved. */
static bool load(struct choices *choices, const char *config, const char *kind,
                 bool (*parse)(struct choices *, const char *, const char *, struct error *),
                 struct error *error)
{
    char *path = choice_path(config, kind);
    struct text content = {0};
    cJSON *saved = NULL;
    struct error cause;
    bool done;

    if (file_read(path, CHOICE_FILE_LIMIT, &content, &cause))
        done = (saved = json_parse(text_cursor(&content), &cause)) != NULL
            && (json_string(saved, "name") || fail(&cause, "it has no \"name\""))
            && parse(choices, json_string(saved, "name"), json_string(saved, "url"), &cause);
    else
        done = errno == ENOENT && parse(choices, NULL, NULL, &cause);
    if (!done)
        fail(error, "%s: %s; choose again with dsh-airlock --%s", path, cause.text, kind);
    cJSON_Delete(saved);
    text_free(&content);
    free(path);
    return done;
}

static bool save(const char *config, const char *kind, const char *name, const char *url, struct error *error)
{
    char *path = choice_path(config, kind);
    struct text content = {0};

    text_add(&content, "{\"name\": ");
    text_add_json(&content, cursor_of(name));
    if (url) {
        text_add(&content, ", \"url\": ");
        text_add_json(&content, cursor_of(url));
    }
    text_add(&content, "}\n");

    bool done = file_replace(path, text_cursor(&content), 0600, error);
    text_free(&content);
    free(path);
    return done;
}

static bool parse_typed(struct choices *choices, const struct typed_choices *typed, struct error *error)
{
    *choices = (struct choices){0};
    return parse_model(choices, typed->model, typed->base_url, error)
        && (!typed->search || parse_search(choices, typed->search, typed->search_url, error));
}

bool choices_load(struct choices *choices, const struct places *places, const struct typed_choices *typed,
                  struct error *error)
{
    const char *search_config = choices_have_saved(places, "search") ? places->config : places->shared_config;

    return parse_typed(choices, typed, error)
        && (typed->model || load(choices, places->config, "model", parse_model, error))
        && (typed->search || load(choices, search_config, "search", parse_search, error));
}

bool choices_save(struct choices *choices, const struct places *places, const struct typed_choices *typed,
                  struct error *error)
{
    const struct model *model = &choices->model;
    const struct search *search = &choices->search;

    return parse_typed(choices, typed, error)
        && (!typed->model || save(places->config, "model", model->label, model->base_url, error))
        && (!typed->search || save(places->config, "search", search->service->name, search->url, error));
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
    search_free(&choices->search);
}

char *choices_rules(const struct choices *choices, const struct places *places)
{
    cJSON *rules = cJSON_CreateObject();

    cJSON_AddItemToArray(cJSON_AddArrayToObject(rules, "trap"), cJSON_CreateString(LAYER_TRAP_DOMAIN));
    model_add_rules(&choices->model, rules);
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
