#include "lib/base/json.h"

#include <string.h>

#include "lib/base/table.h"

static bool holds_nul(struct cursor source)
{
    struct cursor before;

    if (memchr(source.data, '\0', source.size))
        return true;
    while (cursor_take_until(&source, "\\", &before)) {
        if (cursor_starts_with(source, "u0000"))
            return true;
        cursor_take_at_most(&source, 1);
    }
    return false;
}

/* cJSON has already limited the depth. */
static bool keys_are_unique(const cJSON *value)
{
    struct table seen = {0};
    bool unique = true;

    for (cJSON *child = value->child; child && unique; child = child->next)
        unique =
            (!child->string || !table_put(&seen, cursor_of(child->string), child)) && keys_are_unique(child);
    table_free(&seen, NULL);
    return unique;
}

cJSON *json_parse(struct cursor source, struct error *error)
{
    const char *end = NULL, *flaw = NULL;

    source = cursor_trim(source);

    cJSON *value = cJSON_ParseWithLengthOpts(source.data, source.size, &end, false);
    if (!value || end != source.data + source.size)
        flaw = "it is not valid JSON";
    else if (!cursor_is_utf8(source) || holds_nul(source))
        flaw = "it holds a NUL or is not UTF-8";
    else if (!keys_are_unique(value))
        flaw = "it gives a key twice";
    if (!flaw)
        return value;
    fail(error, "%s", flaw);
    cJSON_Delete(value);
    return NULL;
}

const cJSON *json_member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

const char *json_string(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(json_member(object, name));
}

bool json_flag(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(json_member(object, name));
}

uint64_t json_count(const cJSON *object, const char *name)
{
    double number = cJSON_GetNumberValue(json_member(object, name));

    return number >= 0 && number <= 0x1p53 ? (uint64_t)number : 0;
}
