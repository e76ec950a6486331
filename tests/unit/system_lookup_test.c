/* The look-up that macOS falls back on. An address as the name keeps every question off the network. */
#include "unit.h"

#include "lib/net/system_lookup.h"

static void keep_answer(void *kept, struct resolution *resolution)
{
    strings_free(&resolution->aliases);
    *(struct resolution *)kept = *resolution;
}

static void answer_arrives_on_the_loop_unless_cancelled(void **state)
{
    struct event_base *loop = event_base_new();
    struct resolution cancelled = {0}, answered = {0};
    char text[INET6_ADDRSTRLEN];

    system_lookup_cancel(system_lookup_start(loop, "127.0.0.8", keep_answer, &cancelled));
    assert_non_null(system_lookup_start(loop, "127.0.0.9", keep_answer, &answered));
    event_base_dispatch(loop);
    assert_int_equal(cancelled.addresses.count, 0);
    assert_int_equal(answered.addresses.count, 1);
    address_format(&answered.addresses.items[0], text);
    assert_string_equal(text, "127.0.0.9");
    event_base_free(loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(answer_arrives_on_the_loop_unless_cancelled)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
