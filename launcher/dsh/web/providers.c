#include "launcher/dsh/web/providers.h"

#include "launcher/dsh/settings.h"
#include "launcher/os/terminal.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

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

struct outcome {
    const struct provider_review *review;
    cJSON *settings;
    struct models allowed;
    char *chosen; /* the route of the model, or NULL */
};

static cJSON *profile_in(const cJSON *settings, const char *route)
{
    return cJSON_GetObjectItemCaseSensitive(settings_providers(settings), route);
}

static bool was_chosen(const struct outcome *outcome, const char *route)
{
    return is_same_string(route, outcome->review->choices->model.route);
}

static bool has_moved(const struct outcome *outcome, const char *route)
{
    const cJSON *now = profile_in(outcome->settings, route),
                *then = profile_in(outcome->review->before, route);

    return now
        && ((!then && !was_chosen(outcome, route))
            || !is_same_string(json_string(now, "baseURL"), json_string(then, "baseURL"))
            || !is_same_string(json_string(now, "api"), json_string(then, "api")));
}

/* The model in force is defined beneath the settings, so they may hold only part of its route. */
static bool read_route(const struct outcome *outcome, const char *route, const char *id, struct model *model,
                       struct error *error)
{
    const struct model *known = models_find(&outcome->allowed, route);
    const cJSON *profile = profile_in(outcome->settings, route);
    bool stays = known && !has_moved(outcome, route);
    const char *url = stays ? NULL : json_string(profile, "baseURL");
    const char *api = stays ? NULL : json_string(profile, "api");

    if (known && known->base_url && (stays || was_chosen(outcome, route))) {
        url = url ? url : known->base_url;
        api = api ? api : known->protocol->api;
    }

    char *label =
        format_string("%s/%s", known ? known->provider : provider_of_route(route), id ? id : ANY_MODEL);
    bool is_read = model_parse_with_api(model, label, url, api, error);
    free(label);
    return is_read;
}

static bool is_in_use(const struct outcome *outcome, const struct model *model)
{
    return is_same_string(model->route, outcome->chosen) || profile_in(outcome->settings, model->route);
}

static bool has_server_to_itself(const struct outcome *outcome, const struct model *model,
                                 struct error *error)
{
    for (size_t i = 0; i < outcome->allowed.count; i++) {
        const struct model *other = &outcome->allowed.items[i];

        if (!is_same_string(other->route, model->route) && is_in_use(outcome, other)
            && model_shares_server(model, other))
            return fail(error, "%s is on the same server, which can have only one key; add the models there",
                        other->provider);
    }
    return true;
}

static bool user_agrees(const struct provider_review *review, const struct model *model, struct error *error)
{
    static const char *const words[] = {"no", NULL};

    if (!review->can_ask)
        return fail(error, "there is no terminal to ask on");
    tell_user("allow %s at %s to receive your prompts, the files that the agent reads, and %s?",
              model->provider, model_url(model), model->key);
    return terminal_ask("to allow it, or press Enter to refuse", words, COUNT_OF(words))
        || fail(error, "you did not allow it");
}

static void tell_how_to_choose(const struct places *places, const struct model *model)
{
    struct text command = {0};
    char *start = choices_command(places), *url = model->base_url ? model_typed_url(model) : NULL;

    text_printf(&command, "%s --model ", start);
    text_add_shell_word(&command, cursor_of(model->label));
    if (url) {
        text_add(&command, " --base-url ");
        text_add_shell_word(&command, cursor_of(url));
    }
    tell_user("to use it: %s", text_string(&command));
    text_free(&command);
    free(start);
    free(url);
}

static bool keep(struct outcome *outcome, const struct model *model, bool is_chosen, struct error *error)
{
    const struct provider_review *review = outcome->review;
    bool is_allowed = models_find(&outcome->allowed, model->route) && !has_moved(outcome, model->route);
    cJSON *profile = profile_in(outcome->settings, model->route);
    struct error missing;

    if (!is_chosen && !has_server_to_itself(outcome, model, error))
        return false;
    if (!is_allowed && !user_agrees(review, model, error))
        return false;
    if (is_chosen && !choices_save_model(review->places, model, error))
        return false;
    models_put(&outcome->allowed, model);
    if (cJSON_IsObject(profile))
        model_point_route(model, profile);
    if (is_chosen)
        replace_string(&outcome->chosen, copy_string(model->route));
    tell_user(is_chosen ? "the model is now %s" : "you can now pick the models of %s in the chat",
              is_chosen ? model->label : model->provider);
    if (model->needs_key && !choices_check_key(review->places, model->key, &missing))
        tell_user("%s", missing.text);
    return true;
}

/* `id` is the model to choose, or NULL to allow the provider only. Returns whether it is kept. */
static bool settle_route(struct outcome *outcome, const char *route, const char *id)
{
    const struct provider_review *review = outcome->review;
    struct model model = {0};
    struct error error;
    bool is_read = read_route(outcome, route, id, &model, &error);
    bool is_kept = is_read && keep(outcome, &model, id != NULL, &error);

    if (!is_kept) {
        tell_user("the provider %s is not kept: %s", route, error.text);
        restore(settings_providers(outcome->settings), settings_providers(review->before), route);
    }
    if (is_read && (!is_kept || !outcome->chosen))
        tell_how_to_choose(review->places, &model);
    model_free(&model);
    return is_kept;
}

/* The model in force follows its provider. A user with none gets the first that they have listed. */
static const char *implied_model(const struct outcome *outcome, const char *route)
{
    const cJSON *listed = json_member(profile_in(outcome->settings, route), "models");

    if (!outcome->chosen)
        return json_string(cJSON_GetArrayItem(listed, 0), "id");
    return is_same_string(route, outcome->chosen) ? outcome->review->choices->model.id : NULL;
}

/* Returns the route that it has dealt with, allocated, or NULL. */
static char *settle_selection(struct outcome *outcome)
{
    const cJSON *selection = json_member(outcome->settings, SETTINGS_SELECTION);
    const char *id = json_string(selection, "model");
    char *route = id ? copy_string(json_string(selection, "provider")) : NULL;

    if (route && was_chosen(outcome, route) && is_same_string(id, outcome->review->choices->model.id)) {
        free(route);
        return NULL;
    }
    if (selection && !(route && settle_route(outcome, route, id)))
        restore(outcome->settings, outcome->review->before, SETTINGS_SELECTION);
    return route;
}

/* A provider that was deleted in the page is no longer allowed. */
static void save_others(const struct outcome *outcome)
{
    const struct places *places = outcome->review->places;
    struct models others = {0};
    struct error error;

    for (size_t i = 0; i < outcome->allowed.count; i++) {
        const struct model *model = &outcome->allowed.items[i];

        if (is_in_use(outcome, model) && !is_same_string(model->route, outcome->chosen))
            models_put(&others, model);
    }
    if ((others.count || choices_have_saved(places, "providers"))
        && !choices_save_others(places, &others, &error))
        tell_user("the other providers are not saved: %s", error.text);
    models_free(&others);
}

void providers_review(const struct provider_review *review, cJSON *settings)
{
    const struct choices *choices = review->choices;
    struct outcome outcome = {review, settings, .chosen = copy_string(choices->model.route)};
    struct strings moved = {0};
    const cJSON *profile;

    if (choices->model.label)
        models_put(&outcome.allowed, &choices->model);
    for (size_t i = 0; i < choices->others.count; i++)
        models_put(&outcome.allowed, &choices->others.items[i]);

    char *picked = settle_selection(&outcome);
    cJSON_ArrayForEach (profile, settings_providers(settings))
        if (profile->string && has_moved(&outcome, profile->string)
            && !is_same_string(profile->string, picked))
            strings_add(&moved, profile->string);
    for (size_t i = 0; i < moved.count; i++)
        settle_route(&outcome, moved.items[i], implied_model(&outcome, moved.items[i]));
    save_others(&outcome);
    models_free(&outcome.allowed);
    strings_free(&moved);
    free(outcome.chosen);
    free(picked);
}
