#include "launcher/cli/action.h"
#include "launcher/run/local_servers.h"
#include "lib/keys/key_prompt.h"

static void confirm(const struct places *places, const char *kind, const char *name, const char *url,
                    const char *key)
{
    struct error missing;

    tell_user("%s: %s%s%s", kind, name, url ? " at " : "", url ? url : "");
    if (!choices_check_key(places, key, &missing))
        tell_user("%s", missing.text);
}

int action_choose(const struct arguments *arguments)
{
    struct typed_choices typed = action_typed_choices(arguments);
    struct choices choices = {0};
    const struct model *model = &choices.model;
    const struct search *search = &choices.search;
    struct places places = {0};
    struct error error;
    bool saved = places_find(&places, arguments_get(arguments, "--project"), &error)
        && choices_save(&choices, &places, &typed, &error);

    if (saved && typed.model)
        confirm(&places, "saved the model", model->label, model->base_url,
                model->needs_key ? model->key : NULL);
    if (saved && typed.search)
        confirm(&places, "saved the search", search->service->name, search->url, search->service->key);
    choices_free(&choices);
    places_free(&places);
    return saved ? EXIT_HOLDS : exit_with(&error);
}

int action_set_key(const struct arguments *arguments)
{
    struct places places = {0};
    struct error error;
    bool stored = places_find(&places, arguments_get(arguments, "--project"), &error)
        && key_prompt_and_store(&places, arguments_get(arguments, "--set-key"), &error);

    places_free(&places);
    if (!stored)
        return exit_with(&error);
    return arguments_get(arguments, "--model") || arguments_get(arguments, "--search")
        ? action_choose(arguments)
        : EXIT_HOLDS;
}

int action_set_local_servers(const struct arguments *arguments)
{
    struct cursor value = cursor_of(arguments_get(arguments, "--set-local-servers"));
    bool are_on = cursor_equals(value, "on");
    struct places places = {0};
    struct error error;
    bool saved =
        (are_on || cursor_equals(value, "off") || fail(&error, "--set-local-servers takes on or off"))
        && places_find(&places, arguments_get(arguments, "--project"), &error)
        && local_servers_save(&places, are_on, &error);

    if (saved && are_on)
        tell_user(
            "saved: on macOS, commands may listen on free local ports, and reach any server that starts "
            "after their run does");
    else if (saved)
        tell_user("saved: local servers are off");
    places_free(&places);
    return saved ? EXIT_HOLDS : exit_with(&error);
}
