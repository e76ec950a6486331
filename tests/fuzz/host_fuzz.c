/* Whatever is taken as a URL, host or rule has a canonical form that reads back as itself. */
#include <stdlib.h>
#include <string.h>

#include "lib/policy/pattern.h"
#include "lib/policy/url.h"

static void check_endpoint(const struct endpoint *endpoint)
{
    char text[ENDPOINT_TEXT_SIZE];
    struct endpoint again;

    if (!endpoint_parse(cursor_of(endpoint_format(endpoint, text)), 0, &again, NULL)
        || !endpoint_equals(endpoint, &again))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = {(const char *)data, size};
    char text[PATTERN_TEXT_SIZE], again[PATTERN_TEXT_SIZE];
    struct pattern pattern;
    struct error error;
    struct url url;

    if (url_parse(input, &url, &error) || endpoint_parse(input, 443, &url.endpoint, &error))
        check_endpoint(&url.endpoint);
    if (pattern_parse(input, &pattern, &error)
        && (!pattern_parse(cursor_of(pattern_format(&pattern, text)), &pattern, NULL)
            || strcmp(text, pattern_format(&pattern, again)) != 0))
        abort();
    return 0;
}
