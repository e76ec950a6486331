/* --import-key: takes a registry's token from the user's own tools, stores it, and names it in the host's
 * rule. */
#include <string.h>
#include <unistd.h>

#include "launcher/cli/action.h"
#include "launcher/paths/homes.h"
#include "launcher/tools/registry_logins.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/keys/keystore.h"
#include "lib/policy/edit.h"
#include "lib/policy/load.h"

/* Other projects' fake homes are among the hidden folders, or right in one. */
static void list_fake_homes(const struct boundary *boundary, struct strings *homes)
{
    strings_add(homes, boundary->fake_home);
    for (size_t i = 0; i < boundary->hidden.count; i++) {
        struct strings names = {0};

        strings_add(homes, boundary->hidden.items[i]);
        folder_list(boundary->hidden.items[i], &names);
        for (size_t j = 0; j < names.count; j++)
            strings_printf(homes, "%s/%s", boundary->hidden.items[i], names.items[j]);
        strings_free(&names);
    }
}

/* Each folder that has been a workspace has a home. */
static bool lies_in_a_workspace(const struct strings *fake_homes, const char *path)
{
    char *folder = folder_of(path);
    bool does = strcmp(folder, "/") != 0 && lies_in_a_workspace(fake_homes, folder);

    for (size_t i = 0; !does && i < fake_homes->count; i++) {
        char *home = homes_path(fake_homes->items[i], folder);

        does = access(home, F_OK) == 0;
        free(home);
    }
    free(folder);
    return does;
}

/* A line of a box's in ~/.npmrc could name any host, and any of the user's variables as its token. */
static bool no_box_wrote(const struct boundary *boundary, const char *path)
{
    struct strings fake_homes = {0};
    struct links links = {0};
    char *real = path_resolve(path, &links, NULL);
    bool is_safe = real && !boundary_is_private(boundary, real);

    list_fake_homes(boundary, &fake_homes);
    if (real)
        strings_adopt(&links.paths, real);
    for (size_t i = 0; is_safe && i < links.paths.count; i++)
        is_safe = !lies_in_a_workspace(&fake_homes, links.paths.items[i]);
    if (!is_safe)
        tell_user("%s is passed over, since a box could have written it", path);
    links_free(&links);
    strings_free(&fake_homes);
    return is_safe;
}

/* Leaves in `url` the registry that has it. */
static const struct setting *find_login(const struct user_settings *settings, const struct endpoint *target,
                                        struct url *url)
{
    const struct setting *found = NULL;
    struct url other;

    for (size_t i = 0; i < settings->registry_count; i++) {
        const struct setting *login = registry_login(settings, &settings->registries[i]);

        if (!login || !url_parse(cursor_of(settings->registries[i].url), &other, NULL)
            || strcmp(other.endpoint.host.name, target->host.name) != 0
            || other.endpoint.port != target->port)
            continue;
        if (!found) {
            found = login;
            *url = other;
        } else if (strcmp(login->token, found->token) != 0) {
            tell_user("a host has one key, so the other token for it in %s is not taken", login->source);
            break;
        }
    }
    return found;
}

static bool check_token(const struct setting *login, struct error *error)
{
    struct cursor token = cursor_of(login->token);

    if (cursor_contains(token, "${"))
        return fail(error, "the token in %s names a variable that is not set; set it, and try again",
                    login->source);
    if (setting_matches("maven:*", login->name)
        && (cursor_starts_with(token, "{") || cursor_contains(token, "&")))
        return fail(error, "the password in %s is encrypted or escaped; give it to %s", login->source,
                    suggest("--set-key", "NAME", NULL).text);
    return true;
}

/* A key of the user's own naming may serve other hosts too, so it is never replaced. */
static bool check_name(const struct places *places, const char *name, const char *own_name,
                       struct error *error)
{
    struct text stored = {0};
    bool is_taken = strcmp(name, own_name) != 0 && keystore_get(places, name, &stored);

    text_wipe(&stored);
    return !is_taken
        || fail(error,
                "this host's rule names the key %s, which is stored already; to replace it, first run: %s",
                name, suggest("key remove", name, NULL).text);
}

/* Unless the rule says which methods it takes, the agent must not be able to publish with the token. */
static bool give_rule_key(const char *allowlist, const struct url *url, struct edit_options options,
                          struct error *error)
{
    struct edit edit = {EDIT_ALLOW, options, suggestion_default_scope};
    bool done = edit_add_pasted(&edit, url->authority, error) && edit_apply(&edit, allowlist, error);

    for (size_t i = 0; done && i < edit.notes.count; i++)
        tell_user("%s", edit.notes.items[i]);
    edit_free(&edit);
    return done;
}

static bool store(const struct places *places, const char *named, const struct url *url,
                  const struct setting *login, struct error *error)
{
    struct policy_source source = {named ? named : places->allowlist, .may_be_missing = !named,
                                   .binds_presets = true, .skips_network = true};
    struct policy *policy = policy_load(&source, error);

    if (!policy)
        return false;

    const struct binding *binding = policy_binding(policy, &url->endpoint.host, url->endpoint.port);
    const struct rule *rule = policy_decide(policy, &url->endpoint.host, url->endpoint.port).rule;
    char *own_name = registry_key_name(url);
    struct edit_options options = {.is_private = rule && rule->is_private,
                                   .is_read_only = !binding || !binding->methods.count,
                                   .key = binding && binding->key ? binding->key : own_name};
    bool done = check_name(places, options.key, own_name, error);

    done = done
        && (keystore_set(places, options.key, cursor_of(login->token), error)
            || fail_within(error, "%s", login->source));
    if (done)
        tell_user(
            "stored the token in %s as %s; from the next run, your tools in the box send its placeholder",
            login->source, options.key);
    done = done && ((binding && binding->key) || give_rule_key(source.path, url, options, error));
    free(own_name);
    policy_free(policy);
    return done;
}

static int import_key(const struct arguments *arguments, const struct run_paths *paths,
                      struct run_request *request)
{
    struct user_settings settings = {0};
    struct endpoint target;
    struct error error;
    struct url url;

    /* What was typed may be the token itself, so it is not repeated. */
    if (!url_parse_target(cursor_of(arguments_get(arguments, "--import-key")), &target, NULL)) {
        fail(&error, "--import-key takes a registry's host, HOST:PORT or URL");
        return exit_with(&error);
    }
    user_settings_read_tokens(&settings, &paths->boundary, no_box_wrote);

    const struct setting *login = find_login(&settings, &target, &url);
    bool done = login
        ? check_token(login, &error) && store(&paths->places, request->proxy.allowlist, &url, login, &error)
        : fail(&error,
               "your settings for npm, Yarn, pip, uv, cargo, Go and Maven, and ~/.netrc, have no token "
               "for that host and port; give it to %s",
               suggest("--set-key", "NAME", NULL).text);
    user_settings_free(&settings);
    return done ? EXIT_HOLDS : exit_with(&error);
}

int action_import_key(const struct arguments *arguments)
{
    return action_with_request(arguments, false, import_key);
}
