#include "launcher/dsh/service.h"

#include <ctype.h>
#include <string.h>

#include "launcher/dsh/deepseek.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/base/text.h"
#include "lib/policy/load.h"
#include "lib/policy/url.h"

enum { URL_LIMIT = 1024 };

static bool is_path_byte(uint8_t byte)
{
    return isalnum(byte) || (byte && strchr("/-._~:@", byte));
}

static bool check_url(const char *typed, struct url *url, struct error *error)
{
    if (strlen(typed) > URL_LIMIT)
        return fail(error, "the URL is longer than %d bytes", URL_LIMIT);
    if (!url_parse(cursor_trim(cursor_of(typed)), url, error))
        return fail_within(error, "expected a URL such as http://HOST:PORT/PATH");
    if (url->user_info.size)
        return fail(error, "the box would see the password in this URL; store a key with %s",
                    suggest("--set-key", "NAME", NULL).text);
    if (!cursor_is_all(url->rest, is_path_byte) || cursor_contains(url->rest, "/."))
        return fail(error, "the URL must end with a plain path: no query, fragment, escape or dot segment");

    struct policy *traps = deepseek_traps(error);
    if (!traps)
        return false;

    bool is_trapped = deepseek_owns_url(traps, typed);
    policy_free(traps);
    return !is_trapped
        || fail(error, "%s belongs to DeepSeek and is always trapped; choose another server",
                url->endpoint.host.name);
}

char *service_url_parse(const char *typed, const char *endpoint, struct error *error)
{
    char address[ENDPOINT_TEXT_SIZE];
    struct url url;

    if (!check_url(typed, &url, error))
        return NULL;
    while (cursor_ends_with(url.rest, "/"))
        url.rest.size--;
    if (cursor_ends_with(url.rest, endpoint))
        url.rest.size -= strlen(endpoint);

    struct cursor authority = cursor_of(endpoint_format(&url.endpoint, address));
    const char *usual_port = url.is_https ? ":443" : ":80";
    if (cursor_ends_with(authority, usual_port))
        authority.size -= strlen(usual_port);
    return format_string("%s://%.*s%.*s", url.is_https ? "https" : "http", CURSOR_FORMAT(authority),
                         CURSOR_FORMAT(url.rest));
}

static cJSON *list_in(cJSON *object, const char *name)
{
    cJSON *list = cJSON_GetObjectItemCaseSensitive(object, name);

    return list ? list : cJSON_AddArrayToObject(object, name);
}

static cJSON *find_rule(const cJSON *rules, const char *host)
{
    cJSON *rule;

    cJSON_ArrayForEach (rule, json_member(rules, "allow"))
        if (cursor_equals(cursor_of(json_string(rule, "host")), host))
            return rule;
    return NULL;
}

static cJSON *new_rule(cJSON *rules, const char *host, const char *key)
{
    cJSON *rule = cJSON_CreateObject();

    cJSON_AddStringToObject(rule, "host", host);
    cJSON_AddTrueToObject(rule, "private");
    cJSON_AddItemToObject(rule, "methods", cJSON_CreateStringArray((const char *[]){"GET", "POST"}, 2));
    if (key)
        cJSON_AddStringToObject(rule, "key", key);
    cJSON_AddItemToArray(list_in(rules, "allow"), rule);
    return rule;
}

cJSON *service_add_rule(cJSON *rules, const char *url, const char *const *paths, const char *key)
{
    char host[ENDPOINT_TEXT_SIZE];
    struct url parsed = {0};

    BEST_EFFORT(url_parse(cursor_of(url), &parsed, NULL));
    endpoint_format(&parsed.endpoint, host);

    cJSON *rule = key ? NULL : find_rule(rules, host);
    if (!rule)
        rule = new_rule(rules, host, key);
    for (; *paths; paths++) {
        char *path = format_string("%.*s%s", CURSOR_FORMAT(parsed.rest), *paths);

        cJSON_AddItemToArray(list_in(rule, "paths"), cJSON_CreateString(path));
        free(path);
    }
    return rule;
}

void service_add_preset(cJSON *rules, const char *name)
{
    cJSON_AddItemToArray(list_in(rules, "presets"), cJSON_CreateString(name));
}
