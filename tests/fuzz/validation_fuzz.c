/* No settings that a box writes upset their check, and what it keeps it would keep again. */
#include <stdlib.h>

#include "launcher/dsh/web/validation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cJSON *before = cJSON_CreateObject(),
          *after = json_parse((struct cursor){(const char *)data, size}, NULL);
    struct strings undone = {0};

    if (cJSON_IsObject(after)) {
        cJSON *kept = settings_validate(before, after, &undone);
        size_t count = undone.count;

        cJSON_Delete(settings_validate(before, kept, &undone));
        if (undone.count != count)
            abort();
        cJSON_Delete(kept);
    }
    strings_free(&undone);
    cJSON_Delete(after);
    cJSON_Delete(before);
    return 0;
}
