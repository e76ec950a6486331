#include "proxy/inspect/openrouter.h"

#include "lib/base/json.h"

#define SLUG "deepseek"

bool openrouter_is_at(const struct host *host)
{
    struct cursor name = cursor_of(host->name);

    return cursor_equals(name, "openrouter.ai") || cursor_ends_with(name, ".openrouter.ai");
}

bool openrouter_calls_other_models(const struct json_value *value)
{
    static const char *const paths[] = {"/model",      "/models",     "/fallbacks/model",
                                        "/plugins/id", "/tools/type", NULL};
    struct text text = {0};

    if (cursor_is_among(value->path, paths))
        json_add_string(&text, value);

    struct cursor name = cursor_trim(text_cursor(&text));
    bool calls = cursor_skip_any_case(&name, "openrouter:")
        ? !cursor_starts_with(name, "web_") && !cursor_equals(name, "datetime")
        : cursor_equals_any_case(name, "fusion") || cursor_contains_any_case(name, "openrouter/fusion");
    text_free(&text);
    return calls;
}

/* Also removes the lists that are then empty. So nothing rests on whether `ignore` outranks `only` and
 * `order`. */
static void remove_deepseek(cJSON *parent)
{
    for (cJSON *item = parent->child, *next; item; item = next) {
        next = item->next;
        remove_deepseek(item);
        if (cursor_contains_any_case(cursor_of(cJSON_GetStringValue(item)), SLUG)
            || (cJSON_IsArray(item) && !item->child))
            cJSON_Delete(cJSON_DetachItemViaPointer(parent, item));
    }
}

/* Allocated, or NULL. cJSON_GetObjectItem() matches any letter case, as some servers do. */
static char *rewrite_preferences(struct cursor written)
{
    cJSON *preferences =
        written.size && !cursor_equals(written, "null") ? json_parse(written, NULL) : cJSON_CreateObject();
    char *rewritten = NULL;

    if (cJSON_IsObject(preferences)) {
        remove_deepseek(preferences);

        cJSON *given = cJSON_DetachItemFromObject(preferences, "ignore");
        cJSON *ignored = cJSON_IsArray(given) ? cJSON_Duplicate(given, true) : cJSON_CreateArray();
        bool has_second = cJSON_GetObjectItem(preferences, "ignore") != NULL;

        cJSON_AddItemToArray(ignored, cJSON_CreateString(SLUG));
        cJSON_AddItemToObject(preferences, "ignore", ignored);
        rewritten = has_second ? NULL : cJSON_PrintUnformatted(preferences);
        cJSON_Delete(given);
    }
    cJSON_Delete(preferences);
    return rewritten;
}

bool openrouter_exclude_deepseek(struct text *body, const struct json_value *provider)
{
    char *preferences = rewrite_preferences(provider->text);
    struct cursor rest = cursor_trim(text_cursor(body));
    struct text changed = {0};

    if (!preferences)
        return false;
    if (provider->text.size) {
        struct cursor before = cursor_take_at_most(&rest, provider->name.data - rest.data);

        cursor_take_at_most(&rest, provider->text.data + provider->text.size - rest.data);
        text_add_bytes(&changed, before);
        text_printf(&changed, "provider\":%s", preferences);
    } else {
        cursor_skip(&rest, "{");
        text_printf(&changed, "{\"provider\":%s%s", preferences,
                    cursor_equals(cursor_trim(rest), "}") ? "" : ",");
    }
    text_add_bytes(&changed, rest);
    text_free(body);
    *body = changed;
    cJSON_free(preferences);
    return true;
}
