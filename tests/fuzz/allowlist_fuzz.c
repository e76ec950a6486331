/* No allowlist crashes the reader, or frees DeepSeek from the trap. */
#include <stdlib.h>

#include "lib/policy/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor content = {(const char *)data, size};
    struct policy_source source = {.content = &content, .binds_presets = true, .skips_network = true};
    struct error error;
    struct policy *policy = policy_load(&source, &error);
    struct host host;

    if (policy && host_parse(cursor_of("api.deepseek.com"), &host, NULL)
        && policy_decide(policy, &host, 443).verdict != VERDICT_TRAP)
        abort();
    policy_free(policy);
    return 0;
}
