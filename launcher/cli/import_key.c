/* --import-key: takes a registry's token from the user's own tools, stores it, and names it in the host's
 * rule. */
#include <string.h>
#include <strings.h>

#include "launcher/cli/action.h"
#include "launcher/tools/registry_logins.h"
#include "lib/base/memory.h"
#include "lib/keys/keystore.h"
#include "lib/policy/edit.h"
#include "lib/policy/load.h"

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

static const struct rule *find_other_rule_with_key(const struct policy *policy, const struct url *url,
                                                   const char *name)
{
    char *authority = cursor_copy(url->authority);
    const struct rule *rule;

    for (size_t i = 0; (rule = policy_rule(policy, i)); i++)
        if (rule->binding->key && strcmp(rule->binding->key, name) == 0
            && (rule->origin != ORIGIN_FILE || strcasecmp(rule->text, authority) != 0))
            break;
    free(authority);
    return rule;
}

/* For a key that the user or a preset has named. The token must reach no other host, and replace nothing. */
static bool check_name(const struct places *places, const struct policy *policy, const struct url *url,
                       const char *name, struct error *error)
{
    const struct rule *other = find_other_rule_with_key(policy, url, name);
    struct text stored = {0};
    bool is_taken = keystore_get(places, name, &stored);

    text_wipe(&stored);
    if (other)
        return fail(error,
                    "this host's key, %s, is that of the rule %s in %s; if that may have the token too, give "
                    "it to %s",
                    name, other->text, other->source, suggest("--set-key", name, NULL).text);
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
    /* The methods of "*" will not bind a host that has a rule of its own. */
    bool has_methods = rule && !rule_is_for_all(rule) && binding && binding->methods.count;
    bool has_key = binding && binding->key;
    struct edit_options options = {rule && rule->is_private, !has_methods, has_key ? binding->key : own_name};

    /* A rule that has its key is made read-only before the token can be used. */
    bool done = (strcmp(options.key, own_name) == 0 || check_name(places, policy, url, options.key, error))
        && (!has_key || has_methods || give_rule_key(source.path, url, options, error))
        && (keystore_set(places, options.key, cursor_of(login->token), error)
            || fail_within(error, "%s", login->source));
    if (done)
        tell_user(
            "stored the token in %s as %s; from the next run, your tools in the box send its placeholder",
            login->source, options.key);
    done = done && (has_key || give_rule_key(source.path, url, options, error));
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
    user_settings_read_tokens(&settings, &paths->boundary);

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
