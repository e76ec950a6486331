/* No test file crashes the reader, and none is accepted that would pass whatever its commands did. */
#include <stdlib.h>

#include "launcher/checks/egress/suite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct egress_suite suite;
    struct error error;
    bool is_read =
        suite_parse(&suite, "ci/egress.yaml", (struct cursor){(const char *)data, size}, false, &error);

    if (is_read ? !suite.count : !cursor_starts_with(cursor_of(error.text), "ci/egress.yaml"))
        abort();
    for (size_t i = 0; is_read && i < suite.count; i++) {
        const struct egress_test *test = &suite.tests[i];
        bool asserts =
            test->only.is_given || test->must.count || test->never.count || yaml_member(test->node, "status");

        if (test->command && !(asserts && test->time_limit_ms))
            abort();
    }
    suite_free(&suite);
    return 0;
}
