#include "log_fixture.h"

#include "launcher/checks/egress/suite.h"

static struct egress_suite parse(const char *path, const char *source)
{
    struct egress_suite suite;
    struct error error = {0};

    BEST_EFFORT(suite_parse(&suite, path, cursor_of(source), false, &error));
    assert_string_equal(error.text, "");
    return suite;
}

static void assert_refused(const char *source, const char *message)
{
    struct egress_suite suite;
    struct error error;

    assert_false(suite_parse(&suite, "e.yaml", cursor_of(source), false, &error));
    assert_holds(error.text, message);
    suite_free(&suite);
}

static void bad_file_gets_its_line_cause_and_fix(void **state)
{
    static const char *const cases[][2] = {
        {"", "e.yaml:1:1: there are no tests; under \"tests:\", add"},
        {"version: 1\ntests: []", "e.yaml:2:1: there are no tests"},
        {"tests:\n- # run: make\n", "e.yaml:1:1: there are no tests"},
        {"version: 2\nlater: 1", "e.yaml:1:10: this program reads only \"version: 1\""},
        {"test: []", "e.yaml:1:1: unknown key \"test\"; did you mean \"tests\"?"},
        {"allowlist: {allow: []}", "e.yaml:1:12: \"allowlist\" takes the path of a file"},
        {"tests:\n  run: make", "e.yaml:2:3: \"tests\" takes a list"},
        {"tests:\n- run: make", "e.yaml:2:3: this \"run\" asserts nothing; add \"only: []\""},
        {"tests:\n- {run: make, never: [], must: []}", "e.yaml:2:3: this \"run\" asserts nothing"},
        {"tests:\n- run: make\n  nevr: [a.example]",
         "e.yaml:3:3: unknown key \"nevr\"; did you mean \"never\"?"},
        {"tests:\n- run: make\n  only: []\n  only: [a.example]", "e.yaml:4:3: "},
        {"tests:\n- name: a\n- run: make", "e.yaml:2:3: this test has neither \"host\" nor \"run\""},
        {"tests:\n- run: ' '\n  only: []", "e.yaml:2:8: \"run\" takes a shell command"},
        {"tests:\n- run: [ -f x ]\n  only: []", "e.yaml:2:8: \"run\" takes a single value; put it in quotes"},
        {"tests:\n- run: ! make\n  only: []", "e.yaml:2:8: YAML reads a leading ! as a tag"},
        {"tests:\n- run: make\n  expect: deny", "e.yaml:3:3: \"expect\" goes with \"host\""},
        {"tests:\n- run: make\n  never: [*.a.example]", "e.yaml:3:11: YAML reads a leading * as an alias"},
        {"tests:\n- run: make\n  never: a.example, b.example", "e.yaml:3:10: a rule names one host"},
        {"tests:\n- run: make\n  only: [a.example/x]", "e.yaml:3:10: a rule names a host, with no path"},
        {"tests:\n- run: make\n  only: none", "e.yaml:3:9: \"only\" takes a list; write [] for no host"},
        {"tests:\n- run: make\n  status: 256", "e.yaml:3:11: \"status\" takes one exit status"},
        {"tests:\n- run: make\n  status:", "\"status\" takes one exit status"},
        {"tests:\n- {run: make, only: [], timeout: 0}", "e.yaml:2:34: \"timeout\" takes a whole time"},
        {"tests:\n- {run: make, only: [], timeout: 25h}", "\"timeout\" takes a whole time"},
        {"tests:\n- {run: make, only: [], timeout: 500ms}", "\"timeout\" takes a whole time"},
        {"tests:\n- {run: make, only: [], env: {CI: 1}}", "e.yaml:2:30: \"env\" takes a list; write [CI]"},
        {"tests:\n- host: a.example", "e.yaml:2:3: this \"host\" asserts nothing"},
        {"tests:\n- host: a.example\n  expect: allowed",
         "e.yaml:3:11: there is no verdict \"allowed\"; did you"},
        {"tests:\n- host: a.example\n  expect: deny\n  run: make",
         "e.yaml:4:3: \"run\" does not go with \"host\""},
        {"tests:\n- host: .a.example\n  expect: deny", "e.yaml:2:9: \".a.example\" is not a host name"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void file_is_read_up_to_each_limit_and_refused_past_it(void **state)
{
    static const struct {
        const char *start, *item, *end;
        size_t limit;
        const char *message;
    } limits[] = {
        {"tests:\n", "- {host: a.example, expect: deny}\n", "", 10000, "more than 10000 tests"},
        {"tests: [{run: make, only: [", "a.example,", "]}]", 1000, "\"only\" has more than 1000 items"},
        {"tests: [{only: [], run: ", "x", "}]", 65536, "of at most 65536 bytes"},
    };

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct text source = {0};

        text_add(&source, limits[i].start);
        for (size_t count = 0; count < limits[i].limit; count++)
            text_add(&source, limits[i].item);

        char *full = format_string("%s%s", source.data, limits[i].end);
        struct egress_suite suite = parse("e.yaml", full);
        text_printf(&source, "%s%s", limits[i].item, limits[i].end);
        assert_refused(source.data, limits[i].message);
        suite_free(&suite);
        text_free(&source);
        free(full);
    }
}

static void file_from_windows_with_short_forms_means_the_same(void **state)
{
    struct egress_suite suite = parse("ci/e.yaml",
                                      "\xef\xbb\xbf"
                                      "allowlist: a.yaml\r\ntests:\r\n"
                                      "- {host: 'HTTP://A.Example/x', expect: Allow}\r\n"
                                      "- run: |\r\n    one\r\n    two\r\n  only:\r\n  never: B.example.\r\n"
                                      "  timeout: 15 min\r\n"
                                      "- {run: one, status: any}\r\n");
    const struct egress_test *tests = suite.tests;

    assert_string_equal(suite.allowlist, "ci/a.yaml");
    assert_true(tests[0].target.port == 80 && tests[0].expected == VERDICT_ALLOW);
    assert_string_equal(tests[1].command, "one\ntwo\n");
    assert_true(tests[1].only.is_given && !tests[1].only.count && tests[1].time_limit_ms == 900000);
    assert_string_equal(tests[1].never.items[0].host.name, "b.example");
    assert_true(tests[2].status == STATUS_ANY && tests[2].time_limit_ms == 600000);
    assert_string_equal(tests[1].name, "one");
    assert_string_equal(tests[2].name, "one (test 3)");
    suite_free(&suite);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_file_gets_its_line_cause_and_fix),
        cmocka_unit_test(file_is_read_up_to_each_limit_and_refused_past_it),
        cmocka_unit_test(file_from_windows_with_short_forms_means_the_same),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
