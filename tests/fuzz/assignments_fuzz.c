/* No .env file upsets its reader, or gives anything but names with text. */
#include <stdlib.h>

#include "launcher/dsh/confined/assignments.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cJSON *values = assignments_parse((struct cursor){(const char *)data, size});

    for (const cJSON *value = values->child; value; value = value->next)
        if (json_string(values, value->string) != value->valuestring)
            abort();
    cJSON_Delete(values);
    return 0;
}
