/* Whatever selftest-probes holds, it can only add reads of absolute paths, and no more than the limit. */
#include <stdlib.h>
#include <string.h>

#include "launcher/checks/selftest/probes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct probes probes = {0};

    probes_add_listed(&probes, (struct cursor){(const char *)data, size});
    if (probes.count > LISTED_PROBE_LIMIT + 1)
        abort();
    for (size_t i = 0; i < probes.count; i++) {
        const struct probe *probe = &probes.items[i];

        if (probe->method
            && (strcmp(probe->method->name, "read") != 0
                || (probe->target[0] != '/' && probe->target[0] != '~')))
            abort();
    }
    probes_free(&probes);
    return 0;
}
