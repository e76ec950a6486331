#include "launcher/dsh/web/providers.h"

#include "launcher/dsh/settings.h"
#include "launcher/os/terminal.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/policy/edit.h"

/* Stands where a provider has no model picked or listed. */
#define ANY_MODEL "NAME"

static bool is_same_string(const char *one, const char *other)
{
    return one && other ? cursor_equals(cursor_of(one), other) : one == other;
}

static void restore(cJSON *parent, const cJSON *earlier_parent, const char *name)
{
    cJSON *earlier = cJSON_Duplicate(json_member(earlier_parent, name), true);

    cJSON_DeleteItemFromObjectCaseSensitive(parent, name);
    if (earlier)
        cJSON_AddItemToObject(parent, name, earlier);
}

static bool has_moved(const struct provider_review *review, const cJSON *settings, const char *route)
{
    const cJSON *now = json_member(settings_providers(settings), route);
    const cJSON *then = json_member(settings_providers(review->before), route);

    return now
        && ((!then && !is_same_string(route, review->model->route))
            || !is_same_string(json_string(now, "baseURL"), json_string(then, "baseURL"))
            || !is_same_string(json_string(now, "api"), json_string(then, "api")));
}

/* The model in force is defined beneath the settings, so they may hold only part of its route. */
static bool read_route(const struct provider_review *review, const cJSON *settings, const char *route,
                       const char *id, struct model *model, struct error *error)
{
    const cJSON *profile = json_member(settings_providers(settings), route);
    const char *url = json_string(profile, "baseURL"), *api = json_string(profile, "api");
    const char *current_url = is_same_string(route, review->model->route) ? review->model->base_url : NULL;

    if (is_same_string(route, review->model->route) && (!url || !has_moved(review, settings, route)))
        url = current_url;
    if (url && (api ? !is_same_string(api, "openai-completions") : !current_url))
        return fail(error, "a provider with a URL of its own must speak openai-completions");

    char *label = format_string("%s/%s", model_provider_of_route(route), id ? id : ANY_MODEL);
    bool is_read = model_parse(model, label, url, error);
    free(label);
    return is_read;
}

static bool user_agrees(const struct provider_review *review, const struct model *model, struct error *error)
{
    static const char *const words[] = {"no", NULL};

    if (!review->can_ask)
        return fail(error, "there is no terminal to ask on");
    tell_user("allow %s%s%s to receive your prompts, the files that the agent reads, and %s?",
              model->provider, model->base_url ? " at " : "'s API", model->base_url ? model->base_url : "",
              model->key);
    return terminal_ask("to allow it, or press Enter to refuse", words, COUNT_OF(words))
        || fail(error, "you did not allow it");
}

static bool allow_host(const struct provider_review *review, const struct model *model, struct error *error)
{
    struct edit edit = {.action = EDIT_ALLOW};

    if (model->base_url)
        edit.options = (struct edit_options){
            .is_private = true,
            .key = choices_check_key(review->places, model->key, NULL) ? model->key : NULL};

    bool done = edit_add_pasted(&edit, cursor_of(model->base_url ? model->base_url : model->provider), error)
        && edit_apply(&edit, review->allowlist, error);
    for (size_t i = 0; done && i < edit.notes.count; i++)
        tell_user("%s", edit.notes.items[i]);
    edit_free(&edit);
    return done;
}

static bool save_model(const struct provider_review *review, const struct model *model, struct error *error)
{
    struct choices saved;
    bool done =
        choices_save(&saved, review->places, &(struct typed_choices){model->label, model->base_url}, error);

    if (done)
        tell_user("the model is now %s", model->label);
    choices_free(&saved);
    return done;
}

static void tell_how_to_choose(const struct places *places, const struct model *model)
{
    struct text command = {0};
    char *start = choices_command(places);

    text_printf(&command, "%s --model ", start);
    text_add_shell_word(&command, cursor_of(model->label));
    if (model->base_url) {
        text_add(&command, " --base-url ");
        text_add_shell_word(&command, cursor_of(model->base_url));
    }
    tell_user("to use it: %s", text_string(&command));
    text_free(&command);
    free(start);
}

/* `id` is the model to choose, or NULL to allow the provider only. Returns whether it is kept. */
static bool settle_route(const struct provider_review *review, cJSON *settings, const char *route,
                         const char *id)
{
    bool is_in_force = is_same_string(route, review->model->route) && !has_moved(review, settings, route);
    struct model model = {0};
    struct error error;
    bool is_read = read_route(review, settings, route, id, &model, &error);
    bool is_kept = is_read && (is_in_force || user_agrees(review, &model, &error))
        && (id ? save_model(review, &model, &error) : allow_host(review, &model, &error));
    cJSON *profile = cJSON_GetObjectItemCaseSensitive(settings_providers(settings), route);

    if (!is_kept) {
        tell_user("the provider %s is not kept: %s", route, error.text);
        restore(settings_providers(settings), settings_providers(review->before), route);
    } else if (json_member(profile, "apiKeyEnv")) {
        cJSON_ReplaceItemInObjectCaseSensitive(profile, "apiKeyEnv", cJSON_CreateString(model.key));
    }
    if (is_read && (!is_kept || (!id && !choices_have_saved(review->places, "model"))))
        tell_how_to_choose(review->places, &model);
    model_free(&model);
    return is_kept;
}

/* The model in force follows its provider. A user with none gets the first that they have listed. */
static const char *implied_model(const struct provider_review *review, const cJSON *profile)
{
    if (is_same_string(profile->string, review->model->route))
        return review->model->id;
    if (review->model->label || choices_have_saved(review->places, "model"))
        return NULL;
    return json_string(cJSON_GetArrayItem(json_member(profile, "models"), 0), "id");
}

void providers_review(const struct provider_review *review, cJSON *settings)
{
    const cJSON *selection = json_member(settings, SETTINGS_SELECTION), *profile;
    const char *route = json_string(selection, "provider"), *id = json_string(selection, "model");
    bool is_picked = route && id
        && !(is_same_string(route, review->model->route) && is_same_string(id, review->model->id));
    struct strings moved = {0};

    cJSON_ArrayForEach (profile, settings_providers(settings))
        if (profile->string && has_moved(review, settings, profile->string)
            && !(is_picked && is_same_string(profile->string, route)))
            strings_add(&moved, profile->string);
    for (size_t i = 0; i < moved.count; i++) {
        profile = json_member(settings_providers(settings), moved.items[i]);
        settle_route(review, settings, moved.items[i], is_picked ? NULL : implied_model(review, profile));
    }
    if (selection && (!route || !id || (is_picked && !settle_route(review, settings, route, id))))
        restore(settings, review->before, SETTINGS_SELECTION);
    strings_free(&moved);
}
