#include "launcher/dsh/confined/assignments.h"

#include <stdlib.h>

#include "lib/base/table.h"

static struct cursor assigned_value(struct cursor rest)
{
    struct cursor value;

    rest = cursor_trim(rest);
    if ((cursor_skip(&rest, "\"") && cursor_take_until(&rest, "\"", &value))
        || (cursor_skip(&rest, "'") && cursor_take_until(&rest, "'", &value))
        || cursor_take_until(&rest, " #", &value))
        return cursor_trim(value);
    return rest;
}

/* Our parent takes only UTF-8. No key and no URL holds the mark that stands for anything else. */
static char *copy_as_text(struct cursor bytes)
{
    return cursor_copy(cursor_is_utf8(bytes) ? bytes : cursor_of("\xef\xbf\xbd"));
}

cJSON *assignments_parse(struct cursor content)
{
    cJSON *values = cJSON_CreateObject();
    struct cursor line, name = {0};
    struct table items = {0}; /* cJSON finds a name only by walking */

    cursor_skip(&content, "\xef\xbb\xbf");
    while (cursor_take_item(&content, '\n', &line)) {
        line = cursor_trim(line);
        cursor_skip(&line, "export ");
        if (cursor_starts_with(line, "#") || !cursor_take_item(&line, '=', &name))
            continue;

        char *key = copy_as_text(cursor_trim(name)), *value = copy_as_text(assigned_value(line));
        cJSON *earlier = table_put(&items, cursor_of(key), cJSON_AddStringToObject(values, key, value));

        cJSON_Delete(cJSON_DetachItemViaPointer(values, earlier));
        free(value);
        free(key);
    }
    table_free(&items, NULL);
    return values;
}
