/* The streaming reader must find as many fields as a whole-document parser does. */
#include <stdlib.h>

#include "lib/base/json.h"
#include "lib/wire/json_fields.h"

static void count_field(void *count, const char *name, const char *value)
{
    *(int *)count += value == NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor rest = {(const char *)data, size};
    cJSON *document = cursor_starts_with(rest, "{") ? json_parse(rest, NULL) : NULL;
    struct json_fields fields = {0};
    int count = 0;

    while (rest.size)
        json_fields_scan(&fields, cursor_take_at_most(&rest, 1 + size % 7), count_field, &count);
    if (document && count != cJSON_GetArraySize(document))
        abort();
    cJSON_Delete(document);
    return 0;
}
