/* What the console takes from a query is UTF-8. */
#include <stdlib.h>

#include "proxy/console/parameters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct parameters parameters = {0};
    struct strings values = {0};

    if (parameters_read((struct cursor){(const char *)data, size}, &parameters, &values))
        for (size_t i = 0; i < values.count; i++)
            if (!cursor_is_utf8(cursor_of(values.items[i])))
                abort();
    strings_free(&values);
    return 0;
}
