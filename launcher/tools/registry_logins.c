#include "launcher/tools/registry_logins.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "certs/digest.h"
#include "launcher/git/policy.h"
#include "lib/base/memory.h"

/* With a registry's number after them: its placeholder, and that as a Basic login. */
#define BARE_VARIABLE "AIRLOCK_REGISTRY_"
#define BASIC_VARIABLE "AIRLOCK_REGISTRY_BASIC_"

static bool is_for(const struct registry *registry, const char *pattern)
{
    return setting_matches(pattern, registry->setting);
}

static bool is_for_yarn(const struct registry *registry)
{
    return is_for(registry, "yarn:*") || is_for(registry, "env:YARN_NPM_*");
}

static bool is_for_npm(const struct registry *registry)
{
    return !is_for_yarn(registry)
        && (is_for(registry, "npm:*") || is_for(registry, "env:npm_*") || is_for(registry, "env:YARN_*"));
}

/* The member `name` of the XML element that has the setting `known` at `place`. They stand in any order. */
static const struct setting *find_sibling(const struct user_settings *settings, size_t place,
                                          const char *known, const char *name)
{
    char *element = cursor_copy((struct cursor){known, strrchr(known, '.') - known});
    char *wanted = format_string("%s.%s", element, name);
    const struct setting *all = settings->settings, *found = NULL;

    while (place > 0 && strcmp(all[place - 1].name, element) != 0)
        place--;
    for (; !found && place < settings->setting_count && strcmp(all[place].name, element) != 0; place++)
        found = strcmp(all[place].name, wanted) == 0 ? &all[place] : NULL;
    free(wanted);
    free(element);
    return found;
}

/* Maven joins a repository to its login by an id. */
static const char *maven_id(const struct user_settings *settings, const struct registry *registry)
{
    const struct setting *id = find_sibling(settings, registry->place, registry->setting, "id");

    return id ? id->value : NULL;
}

static const struct setting *find_in_maven_server(const struct user_settings *settings,
                                                  const struct registry *registry, const char *name)
{
    const char *id = maven_id(settings, registry);

    for (size_t i = 0; id && i < settings->setting_count; i++) {
        const struct setting *setting = &settings->settings[i];

        if (setting_matches("maven:*.server.id", setting->name) && strcmp(setting->value, id) == 0)
            return find_sibling(settings, i, setting->name, name);
    }
    return NULL;
}

/* As cargo spells it in a variable, allocated; or NULL. */
static char *cargo_name(const struct registry *registry)
{
    struct cursor written = cursor_of(registry->setting);

    if (!cursor_skip(&written, "cargo:registries.") && !cursor_skip(&written, "env:CARGO_REGISTRIES_"))
        return NULL;
    written.size -= strlen(".index");

    char *name = change_case(cursor_copy(written), toupper);
    for (char *dash; (dash = strchr(name, '-'));)
        *dash = '_';
    return name;
}

/* The settings in which the registry's tool would look for its login, best first. */
static void list_login_names(struct strings *patterns, const struct registry *registry, const struct url *url)
{
    int stem = (int)(strlen(registry->setting) - strlen("RegistryServer"));
    char *cargo = cargo_name(registry), *host = cursor_copy(url->authority);

    strings_add(patterns, registry->url);
    strings_add(patterns, registry->setting);
    if (is_for_yarn(registry)) {
        bool is_scope = is_for(registry, "yarn:npmScopes.*");

        if (is_scope)
            strings_printf(patterns, "%.*sAuth[TI]*", stem, registry->setting);
        strings_printf(patterns, "yarn:npmRegistries.*//%s.npmAuth[TI]*", host);
        strings_printf(patterns, "yarn:npmRegistries.*//%s/*.npmAuth[TI]*", host);
        if (!is_scope) {
            strings_add(patterns, "env:YARN_NPM_AUTH_*");
            strings_add(patterns, "yarn:npmAuth[TI]*");
        }
    } else if (is_for_npm(registry)) {
        strings_printf(patterns, "npm://%s%.*s*:_[ap]*", host, CURSOR_FORMAT(url->rest));
        strings_printf(patterns, "npm://%s/*:_[ap]*", host);
        if (is_for(registry, "npm:registry"))
            strings_add(patterns, "npm:_auth*");
    } else if (cargo) {
        strings_printf(patterns, "env:CARGO_REGISTRIES_%s_TOKEN", cargo);
        for (char *mark; (mark = strchr(cargo, '_'));)
            *mark = '?';
        strings_printf(patterns, "cargo:registries.%s.token", cargo);
    } else {
        strings_printf(patterns, "netrc:%s.password", url->endpoint.host.name);
    }
    free(host);
    free(cargo);
}

const struct setting *registry_login(const struct user_settings *settings, const struct registry *registry)
{
    const struct setting *found =
        is_for(registry, "maven:*") ? find_in_maven_server(settings, registry, "password") : NULL;
    struct strings patterns = {0};
    struct url url;

    if (url_parse(cursor_of(registry->url), &url, NULL))
        list_login_names(&patterns, registry, &url);
    /* A later line outranks an earlier one. */
    for (size_t i = 0; i < patterns.count; i++)
        for (size_t j = settings->setting_count; !found && j-- > 0;)
            if (settings->settings[j].source
                && setting_matches(patterns.items[i], settings->settings[j].name))
                found = &settings->settings[j];
    strings_free(&patterns);
    return found;
}

char *registry_key_name(const struct url *url)
{
    char hash[DIGEST_HEX_SIZE], place[ENDPOINT_TEXT_SIZE];

    /* Without the hash, a-b.example would get the token of a.b.example. */
    digest_hex(cursor_of(endpoint_format(&url->endpoint, place)), hash);

    char *name = change_case(format_string("REGISTRY_%.64s_%.12s", url->endpoint.host.name, hash), toupper);
    for (char *byte = name; *byte; byte++)
        *byte = isalnum((uint8_t)*byte) ? *byte : '_';
    return name;
}

/* Allocated; NULL for a registry that takes a bare token. For cargo, what stands before the token. */
static char *find_user(const struct user_settings *settings, const struct registry *registry,
                       const struct url *url)
{
    const struct setting *login = registry_login(settings, registry);
    const char *user = login ? login->value : NULL;
    char *pattern = format_string("npm://%.*s/*:username", CURSOR_FORMAT(url->authority));

    if (!user && is_for(registry, "maven:*")) {
        login = find_in_maven_server(settings, registry, "username");
        user = login ? login->value : NULL;
    } else if (!user && is_for_npm(registry) && !(login && setting_matches("*token", login->name))) {
        user = user_settings_get(settings, pattern);
    }
    free(pattern);
    return git_may_hold_credential(cursor_of(user)) ? NULL : copy_string(user);
}

/* A host in .netrc need not be a registry, so commands get only a key that was imported for it. */
static const char *key_of(const struct registry *registry, const cJSON *keys, struct url *url)
{
    const char *key = json_string(keys, registry->url);

    if (!key || !url_parse(cursor_of(registry->url), url, NULL))
        return NULL;
    return !is_for(registry, "netrc:*") || cursor_starts_with(cursor_of(key), "REGISTRY_") ? key : NULL;
}

/* Packages may lie on another path of the host than their index. */
static void add_npm_login(struct text *lines, const struct registry *registry, const struct url *url,
                          size_t number)
{
    struct cursor paths[] = {{0}, url->rest};

    paths[1].size -= cursor_ends_with(url->rest, "/");
    for (size_t i = 0; i < (paths[1].size ? 2 : 1); i++)
        text_printf(lines, "//%.*s%.*s/:%s%zu}\n", CURSOR_FORMAT(url->authority), CURSOR_FORMAT(paths[i]),
                    registry->user ? "_auth=${" BASIC_VARIABLE : "_authToken=${" BARE_VARIABLE, number);
}

static void add_yarn_login(struct text *members, const struct registry *registry, size_t number)
{
    struct text member = {0};

    text_add_json(&member, cursor_of(registry->url));
    if (!strstr(text_string(members), text_string(&member)))
        text_printf(members, "%s: {npmAlwaysAuth: true, %s%zu}\"},", text_string(&member),
                    registry->user ? "npmAuthIdent: \"${" BASIC_VARIABLE : "npmAuthToken: \"${" BARE_VARIABLE,
                    number);
    text_free(&member);
}

static void add_maven_login(struct text *servers, const char *id, const struct registry *registry,
                            size_t number)
{
    if (id)
        text_printf(servers,
                    "<server><id>%s</id><username>%s</username><password>${env." BARE_VARIABLE
                    "%zu}</password></server>\n",
                    id, registry->user ? registry->user : "token", number);
}

static void add_maven_servers(struct text *content, const char *servers)
{
    const char *end = "</settings>\n";

    if (!cursor_ends_with(text_cursor(content), end))
        return;
    text_resize(content, content->size - strlen(end));
    text_printf(content, "<servers>%s</servers>%s", servers, end);
}

void registry_logins_add_to_files(struct user_settings *settings, const cJSON *keys)
{
    struct text yarn = {0}, maven = {0};
    struct url url;

    for (size_t i = 0; i < settings->registry_count; i++) {
        struct registry *registry = &settings->registries[i];

        if (!key_of(registry, keys, &url))
            continue;
        replace_string(&registry->user, find_user(settings, registry, &url));
        if (is_for_npm(registry))
            add_npm_login(&user_settings_file(settings, ".npmrc")->content, registry, &url, i);
        else if (is_for_yarn(registry))
            add_yarn_login(&yarn, registry, i);
        else if (is_for(registry, "maven:*"))
            add_maven_login(&maven, maven_id(settings, registry), registry, i);
    }
    if (yarn.size)
        text_printf(&user_settings_file(settings, ".yarnrc.yml")->content, "npmRegistries: {%s}\n",
                    yarn.data);
    if (maven.size)
        add_maven_servers(&user_settings_file(settings, ".m2/settings.xml")->content, maven.data);
    text_free(&yarn);
    text_free(&maven);
}

static void plan_cargo_login(struct box_plan *plan, const struct registry *registry, const char *placeholder)
{
    char *name = cargo_name(registry);
    bool is_bearer = cursor_equals(cursor_of(registry->user), "Bearer");

    if (!name)
        return;
    plan_printf_variable(plan, "CARGO_REGISTRIES_%s_TOKEN=%s%s", name, is_bearer ? "Bearer " : "",
                         placeholder);
    plan_set_variable(plan, "CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS=cargo:token");
    free(name);
}

/* For pip, uv and Go. One of the user's own, from the fake home, comes first. */
static void plan_netrc(struct box_plan *plan, const char *content)
{
    char *own = format_string("%s/.netrc", plan->home), *path = format_string("%s/netrc", plan->files);

    if (*content && access(own, F_OK) != 0) {
        plan_add_file(plan, path, content);
        plan_printf_variable(plan, "NETRC=%s", path);
    }
    free(path);
    free(own);
}

void registry_logins_plan(struct box_plan *plan, const struct user_settings *settings, const cJSON *keys,
                          const cJSON *placeholders)
{
    struct text netrc = {0};
    struct url url;

    for (size_t i = 0; i < settings->registry_count; i++) {
        const struct registry *registry = &settings->registries[i];
        const char *key = key_of(registry, keys, &url), *user = registry->user ? registry->user : "token";
        const char *placeholder = key ? json_string(placeholders, key) : NULL;
        struct text basic = {0};

        if (!placeholder)
            continue;

        struct text login = {0};
        if (!is_for_npm(registry) && !is_for_yarn(registry))
            text_printf(&netrc, "machine %s login %s password %s\n", url.endpoint.host.name, user,
                        placeholder);
        text_printf(&login, "%s:%s", user, placeholder);
        text_add_base64(&basic, text_cursor(&login));
        plan_printf_variable(plan, BARE_VARIABLE "%zu=%s", i, placeholder);
        plan_printf_variable(plan, BASIC_VARIABLE "%zu=%s", i, text_string(&basic));
        plan_cargo_login(plan, registry, placeholder);
        text_free(&basic);
        text_free(&login);
    }
    plan_netrc(plan, text_string(&netrc));
    text_free(&netrc);
}
