#include "unit.h"

#include "launcher/broker/sandbox_pool.h"

/* The count is set, since so many boxes take seconds to build. Being offline stops the 64th at the next
 * check. */
static void commands_may_run_in_64_boxes(void **state)
{
    for (size_t past = 0; past <= 1; past++) {
        struct sandbox_pool pool = {.proxy_channel = -1, .count = 63 + past};
        struct rights offline = {.is_offline = true};
        struct error error;

        assert_false(sandbox_pool_run(&pool, &(struct broker_request){0}, &offline, true, -1, &error));
        assert_true(
            cursor_contains(cursor_of(error.text), past ? "64 boxes already" : "cannot be taken offline"));
        assert_int_equal(pool.count, 63 + past);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(commands_may_run_in_64_boxes)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
