/* A path that passes for "/a" starts at the root, and has no way to climb. */
#include <stdlib.h>

#include "lib/policy/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor path = {(const char *)data, size};
    struct binding binding = {.paths = {(char *[]){"/a", NULL}, 1}};
    enum reason reason;

    if (binding_allows(&binding, cursor_of("GET"), path, &reason)
        && (!cursor_starts_with(path, "/") || cursor_contains(path, "..") || cursor_contains(path, "\\")))
        abort();
    return 0;
}
