#include "launcher/tools/registry_logins.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "launcher/git/policy.h"
#include "lib/base/memory.h"
#include "lib/policy/url.h"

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

/* Maven joins a repository to its login by an id, which may stand before or after the URL. */
static const char *maven_id(const struct user_settings *settings, const struct registry *registry)
{
    char *name = format_string("%.*sid", (int)(strlen(registry->setting) - strlen("url")), registry->setting);
    const char *id = NULL;
    size_t earlier = 0;

    for (size_t i = 0; i < registry->place; i++)
        earlier += strcmp(settings->settings[i].name, registry->setting) == 0;
    for (size_t i = 0; !id && i < settings->setting_count; i++)
        if (strcmp(settings->settings[i].name, name) == 0 && earlier-- == 0)
            id = settings->settings[i].value;
    free(name);
    return id;
}

static const char *maven_user(const struct user_settings *settings, const char *id)
{
    for (size_t i = 1; id && i < settings->setting_count; i++)
        if (setting_matches("maven:*.server.username", settings->settings[i].name)
            && strcmp(settings->settings[i - 1].value, id) == 0)
            return settings->settings[i].value;
    return NULL;
}

static bool is_in_word(uint8_t byte)
{
    return !byte_is_space(byte);
}

static char *netrc_user(const struct boundary *boundary, const char *host)
{
    char *path = format_string("%s/.netrc", boundary->user_home), *user = NULL;
    struct text content = {0};
    struct cursor previous = {0};
    bool is_ours = false;

    user_file_read(boundary, path, &content);
    for (struct cursor rest = text_cursor(&content); !user && rest.size;
         cursor_take_while(&rest, byte_is_space)) {
        struct cursor word = cursor_take_while(&rest, is_in_word);

        if (cursor_equals(previous, "machine") || cursor_equals(word, "default"))
            is_ours = cursor_equals_any_case(word, host);
        else if (is_ours && cursor_equals(previous, "login") && !git_may_hold_credential(word))
            user = cursor_copy(word);
        previous = word;
    }
    text_wipe(&content);
    free(path);
    return user;
}

/* Allocated; NULL for a registry that takes a bare token. */
static char *find_user(const struct user_settings *settings, const struct boundary *boundary,
                       const struct registry *registry, const struct url *url)
{
    if (is_for(registry, "maven:*"))
        return copy_string(maven_user(settings, maven_id(settings, registry)));
    if (is_for_yarn(registry))
        return copy_string(user_settings_get(settings, "yarn:*npmAuthIdent"));
    if (!is_for_npm(registry))
        return netrc_user(boundary, url->endpoint.host.name);

    char *pattern = format_string("npm://%.*s/*:[u_][sa]*", CURSOR_FORMAT(url->authority));
    char *user = copy_string(user_settings_get(settings, pattern));
    free(pattern);
    return user;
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

void registry_logins_add_to_files(struct user_settings *settings, const struct boundary *boundary,
                                  const cJSON *keys)
{
    struct text yarn = {0}, maven = {0};
    struct url url;

    for (size_t i = 0; i < settings->registry_count; i++) {
        struct registry *registry = &settings->registries[i];

        if (!json_string(keys, registry->url) || !url_parse(cursor_of(registry->url), &url, NULL))
            continue;
        if (!registry->user)
            registry->user = find_user(settings, boundary, registry, &url);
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
    struct cursor name = cursor_of(registry->setting);

    if (!cursor_skip(&name, "cargo:registries.") && !cursor_skip(&name, "env:CARGO_REGISTRIES_"))
        return;
    name.size -= strlen(".index");

    char *variable = change_case(format_string("CARGO_REGISTRIES_%.*s_TOKEN", CURSOR_FORMAT(name)), toupper);
    for (char *dash; (dash = strchr(variable, '-'));)
        *dash = '_';
    plan_printf_variable(plan, "%s=%s", variable, placeholder);
    plan_set_variable(plan, "CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS=cargo:token");
    free(variable);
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
        const char *key = json_string(keys, registry->url), *user = registry->user ? registry->user : "token";
        const char *placeholder = key ? json_string(placeholders, key) : NULL;
        struct text basic = {0};

        if (!placeholder || !url_parse(cursor_of(registry->url), &url, NULL))
            continue;

        struct text login = {0};
        text_add_from_percent(&login, cursor_of(user));
        if (!is_for_npm(registry) && !is_for_yarn(registry))
            text_printf(&netrc, "machine %s login %s password %s\n", url.endpoint.host.name,
                        text_string(&login), placeholder);
        text_printf(&login, ":%s", placeholder);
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
