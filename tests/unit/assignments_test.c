#include "unit.h"

#include <sys/resource.h>

#include "launcher/dsh/confined/assignments.h"
#include "lib/base/text.h"

enum { NAME_COUNT = 150 * 1000, CPU_LIMIT_S = 20 };

/* To look through the earlier names for each line would take minutes. */
static void largest_file_is_read_within_a_cap_on_cpu(void **state)
{
    struct text content = {0};

    for (int i = 0; i < NAME_COUNT; i++)
        text_printf(&content, "%x=\n", i);
    text_add(&content, "0=last\n");
    assert_int_equal(setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_LIMIT_S, CPU_LIMIT_S}), 0);

    cJSON *values = assignments_parse(text_cursor(&content));
    assert_int_equal(cJSON_GetArraySize(values), NAME_COUNT);
    assert_string_equal(json_string(values, "0"), "last");
    cJSON_Delete(values);
    text_free(&content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(largest_file_is_read_within_a_cap_on_cpu)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
