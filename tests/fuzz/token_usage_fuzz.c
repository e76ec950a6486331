/* Where a reply is cut must not change its count. */
#include <stdlib.h>
#include <string.h>

#include "lib/wire/token_usage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor rest = {(const char *)data, size};
    struct usage_scanner whole = {0}, in_parts = {0};
    struct token_usage first, second;

    usage_scan(&whole, rest);
    while (rest.size)
        usage_scan(&in_parts, cursor_take_at_most(&rest, 1 + size % 7));
    if (usage_result(&whole, &first) != usage_result(&in_parts, &second)
        || memcmp(&first, &second, sizeof first) != 0)
        abort();
    return 0;
}
