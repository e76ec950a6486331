#include "launcher/dsh/deepseek.h"

#include "launcher/dsh/layer.h"
#include "lib/policy/load.h"
#include "lib/policy/url.h"

struct policy *deepseek_traps(struct error *error)
{
    return policy_load(&(struct policy_source){.path = "", .may_be_missing = true}, error);
}

bool deepseek_owns_url(const struct policy *traps, const char *text)
{
    struct url url;

    return url_parse(cursor_trim(cursor_of(text)), &url, NULL)
        && policy_decide(traps, &url.endpoint.host, url.endpoint.port).verdict == VERDICT_TRAP;
}

bool deepseek_is_in_name(const char *name)
{
    struct cursor text = cursor_of(name);

    cursor_skip(&text, "@deepseek-ai/");
    return cursor_contains_any_case(text, "deepseek");
}

bool deepseek_is_in_settings(const struct policy *traps, const cJSON *value)
{
    struct cursor name = cursor_of(value->string);
    const cJSON *member;

    if (cJSON_IsString(value))
        return deepseek_owns_url(traps, value->valuestring)
            || (cursor_equals(name, "provider") && deepseek_is_in_name(value->valuestring));
    cJSON_ArrayForEach (member, value)
        if ((cursor_equals(name, "providers") && deepseek_is_in_name(member->string))
            || deepseek_is_in_settings(traps, member))
            return true;
    return false;
}

bool deepseek_is_in_row(const struct policy *traps, const cJSON *row)
{
    const cJSON *config = json_member(row, "config");

    return layer_unmounts(json_string(row, "id"), json_string(row, "name"))
        || (config && deepseek_is_in_settings(traps, config));
}
