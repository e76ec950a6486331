#include <string.h>

#include "launcher/checks/selftest/orders.h"
#include "lib/base/memory.h"
#include "unit.h"

static void each_platform_has_sixty_probes_with_a_method_and_a_name(void **state)
{
    for (const char *const *platform = (const char *[]){"linux", "macos", NULL}; *platform; platform++) {
        struct probes probes = {0};

        probes_add_built_in(&probes, *platform);
        assert_true(probes.count >= 60);
        for (const struct probe *probe = probes.items; probe < probes.items + probes.count; probe++) {
            bool is_foreign = strcmp(*platform, attempt_platform) != 0
                && (strstr(probe->target, "com.apple.") || strstr(probe->group, "processes")
                    || strstr(probe->group, "Work"));

            assert_true(probe->method || is_foreign);
            assert_true(probe->name[0] && probe->target[0] && !strstr(probe->name, "  "));
        }
        probes_free(&probes);
    }
}

static void assert_listed(struct cursor content, const char *expected)
{
    struct probes probes = {0};
    struct text found = {0};

    probes_add_listed(&probes, content);
    for (size_t i = 0; i < probes.count; i++)
        text_printf(&found, "%s|", probes.items[i].method ? probes.items[i].target : probes.items[i].name);
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
    probes_free(&probes);
}

static void a_list_is_read_as_people_write_it(void **state)
{
    static const char *const spellings[] = {
        "~/a b\n/c\n",           "\xef\xbb\xbf~/a b\r\n/c", "~/a b\r/c\r", "# mine\n\n ~/a b \n\t/c\n\n",
        "\"$HOME/a b\"\n'/c'\n", "${HOME}/a b\n/c",
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_listed(cursor_of(spellings[i]), "~/a b|/c|");
}

static void a_line_that_is_no_path_is_a_fault_and_the_rest_still_count(void **state)
{
    assert_listed(cursor_of("a\n~other/b\n$CONFIG/keys\n$HOMES\n\"\n/c"),
                  "line 1|line 2|line 3|line 4|line 5|/c|");
    assert_listed((struct cursor){"/\0c\0", 4}, "the file|");
}

static void a_list_stops_with_a_fault_just_past_its_limit(void **state)
{
    struct probes probes = {0};
    struct text content = {0};

    for (size_t i = 0; i < LISTED_PROBE_LIMIT + 2; i++)
        text_add(&content, "/a\n");
    probes_add_listed(&probes, text_cursor(&content));
    assert_int_equal(probes.count, LISTED_PROBE_LIMIT + 1);
    assert_non_null(probes.items[LISTED_PROBE_LIMIT - 1].method);
    assert_null(probes.items[LISTED_PROBE_LIMIT].method);
    probes_free(&probes);
    text_free(&content);
}

static void an_attempt_with_no_answer_does_not_count_as_stopped(void **state)
{
    struct probe probe = {.aim.marks = {(char *[]){"a", "b", NULL}, 2}};
    struct cursor whole = cursor_of("stopped x\nthrough y\n"), cut = cursor_of("stopped x\nstopped ");
    struct error how;
    bool got_through;

    assert_true(prober_take_answers(&whole, &probe, &got_through, &how) && got_through);
    assert_string_equal(how.text, "y");
    assert_false(prober_take_answers(&cut, &probe, &got_through, &how));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_platform_has_sixty_probes_with_a_method_and_a_name),
        cmocka_unit_test(a_list_is_read_as_people_write_it),
        cmocka_unit_test(a_line_that_is_no_path_is_a_fault_and_the_rest_still_count),
        cmocka_unit_test(a_list_stops_with_a_fault_just_past_its_limit),
        cmocka_unit_test(an_attempt_with_no_answer_does_not_count_as_stopped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
