/* Where a reply is cut must not change its count, and no reply is free. */
#include <stdlib.h>
#include <string.h>

#include "lib/wire/token_usage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor rest = {(const char *)data, size};
    struct usage_scanner whole = {0}, in_parts = {0};

    usage_scan(&whole, rest);
    while (rest.size)
        usage_scan(&in_parts, cursor_take_at_most(&rest, 1 + size % 7));

    struct token_usage first = usage_result(&whole, 0, true), second = usage_result(&in_parts, 0, true);
    if (memcmp(&first, &second, sizeof first) != 0 || first.input + first.output + first.estimated == 0)
        abort();
    return 0;
}
