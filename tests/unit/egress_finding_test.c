#include "log_fixture.h"

#include "launcher/checks/egress/wording.h"
#include "lib/policy/load.h"

#define START "{'event':'start','platform':'linux'}\n"
#define STOP "{'event':'stop'}\n"
#define CONNECT(verdict, host, rest)                                                                         \
    "{'event':'connect','id':1,'verdict':'" verdict "','host':'" host "'," rest "}\n"
#define ALLOWED(host) CONNECT("allow", host, "'port':443")
#define LOOKUP(host) "{'event':'dns','host':'" host "'}\n"
#define NAMELESS "attempted an unnamed host, which could be any"

/* The detail of a run that left this log, under a test with these assertions. */
static char *detail_for(const char *assertions, const char *log)
{
    char *source = format_string("tests: [{run: make, %s}]", assertions);
    struct policy *policy = policy_load(&(struct policy_source){.skips_network = true}, NULL);
    struct test_result result = {.run.log = copy_string(log)};
    struct egress_suite suite;
    struct text detail = {0};

    assert_true(suite_parse(&suite, "e.yaml", cursor_of(source), false, NULL));
    finding_make(&result.finding, suite.tests, policy, &result.run);
    egress_add_detail(&detail, suite.tests, &result);
    test_result_free(&result);
    suite_free(&suite);
    policy_free(policy);
    free(source);
    return text_release(&detail);
}

/* `records` has ' for ". */
static char *detail_of_records(const char *assertions, const char *records)
{
    char *path = format_string("%s/log.jsonl", places.home);
    FILE *file = fopen(path, "w");

    for (; *records; records++)
        fputc(*records == '\'' ? '"' : *records, file);
    fclose(file);

    char *detail = detail_for(assertions, path);
    free(path);
    return detail;
}

/* Each case has the assertions, the records, and all the reasons for which the test fails. */
static void assert_reasons(const char *const cases[][3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *records = format_string(START "%s" STOP, cases[i][1]);
        char *detail = detail_of_records(cases[i][0], records);

        detail[strcspn(detail, "\n")] = '\0';
        if (strcmp(detail, cases[i][2]) != 0)
            print_error("under %s:\n%s", cases[i][0], records);
        assert_string_equal(detail, cases[i][2]);
        free(detail);
        free(records);
    }
}

#define NOT_LISTED(host) "attempted " host ", which \"only\" does not list"
#define FORBIDDEN(host) "attempted " host ", which \"never\" forbids"
#define TRAPPED(host) "attempted the trapped " host ", which \"must\" does not list"

static void entry_matches_on_label_boundaries_and_its_port(void **state)
{
    static const char *const cases[][3] = {
        {"only: [.a.example]", ALLOWED("a.example") ALLOWED("x.a.example"), ""},
        {"only: [.a.example]", ALLOWED("xa.example"), NOT_LISTED("xa.example")},
        {"only: [a.example]", CONNECT("deny", "a.example", "'port':22"), ""},
        {"only: ['a.example:22']", LOOKUP("a.example"), ""},
        {"only: ['a.example:22']", ALLOWED("a.example"), NOT_LISTED("a.example:443")},
        {"never: ['a.example:22']", LOOKUP("a.example") ALLOWED("a.example"), ""},
        {"must: ['a.example:22']", LOOKUP("a.example"), "did not attempt a.example:22, which \"must\" lists"},
        {"must: [a.example]", LOOKUP("a.example"), ""},
        {"only: [a.example], never: [.example]", ALLOWED("a.example"), FORBIDDEN("a.example")},
        {"never: [.a.example]", LOOKUP("-odd.a.example"), FORBIDDEN("*.a.example")},
        {"only: [a.example]", LOOKUP("-odd.a.example"), NOT_LISTED("*.a.example")},
        {"only: ['*.a.example']", LOOKUP("-odd.a.example"), ""},
    };

    assert_reasons(cases, COUNT_OF(cases));
}

static void every_name_on_a_connection_counts(void **state)
{
    static const char *const cases[][3] = {
        {"never: [b.example]", CONNECT("deny", "a.example", "'reason':'sni','detail':'b.example'"),
         FORBIDDEN("b.example")},
        {"only: [a.example]", CONNECT("deny", "a.example", "'reason':'sni','detail':'no host'"), ""},
        {"never: [a.example], must: [deepseek.com]", CONNECT("trap", "deepseek.com", "'asked':'a.example'"),
         FORBIDDEN("a.example")},
        {"never: [.deepseek.com]", CONNECT("trap", "a.example", "'alias':'x.deepseek.com'"),
         FORBIDDEN("a.example")},
    };

    assert_reasons(cases, COUNT_OF(cases));
}

static void trap_fails_unless_must_lists_it(void **state)
{
    static const char *const cases[][3] = {
        {"status: 0", CONNECT("trap", "a.example", "'port':443"), TRAPPED("a.example")},
        {"only: ['*']", LOOKUP("api.deepseek.com"), TRAPPED("api.deepseek.com")},
        {"must: ['deepseek.com:443']", LOOKUP("deepseek.com") CONNECT("trap", "deepseek.com", "'port':443"),
         ""},
        {"must: [.deepseek.com]", CONNECT("trap", "a.example", "'alias':'x.deepseek.com'"), ""},
    };

    assert_reasons(cases, COUNT_OF(cases));
}

static void attempt_without_a_record_or_a_name_is_not_missed(void **state)
{
    static const char *const cases[][3] = {
        {"only: []", "{'event':'omitted','of':'direct','host':'a.example','count':9}\n",
         NOT_LISTED("a.example")},
        {"status: 0", "{'event':'omitted','of':'dns','count':9}\n", NAMELESS},
        {"never: [b.example]", "{'event':'omitted','of':'request','host':'a.example','reason':'host'}\n",
         NAMELESS},
        {"never: [a.example]", "{'event':'connect','verdict':'deny','reason':'malformed'}\n", NAMELESS},
        {"only: [a.example]", LOOKUP("."), NAMELESS},
        {"status: 0", LOOKUP("."), ""},
        {"status: 0", "{'event':'close','lost':1}\n",
         "the log may lack an attempt: some records could not be written; free some disk space"},
    };

    assert_reasons(cases, COUNT_OF(cases));
}

static void assert_detail_holds(char *detail, const char *part)
{
    assert_holds(detail, part);
    free(detail);
}

static void log_without_its_end_fails_the_test(void **state)
{
    assert_detail_holds(detail_of_records("only: []", START), "may lack an attempt: it is not sealed");
    assert_detail_holds(detail_of_records("only: []", START "{'event':'stop','next':'gone.jsonl'}\n"),
                        "may lack an attempt: cannot read");
}

static void attempt_in_a_later_part_of_the_log_counts(void **state)
{
    char path[256];
    struct log *log = open_log(path);

    assert_true(log_rotate(log, NULL) && log_lookup(log, &(struct log_verdict){.host = "late.example"})
                && log_finish(log, NULL));
    assert_detail_holds(detail_for("only: []", path), NOT_LISTED("late.example"));
}

static void busy_host_leaves_room_for_the_records_of_others(void **state)
{
    char *detail =
        detail_of_records("only: []",
                          START LOOKUP("a") LOOKUP("a") LOOKUP("a") LOOKUP("a") LOOKUP("a") LOOKUP("b")
                              LOOKUP("c") LOOKUP("d") LOOKUP("last") LOOKUP("f") LOOKUP("g") STOP);

    assert_holds(detail, NOT_LISTED("a, b, c, d, last, f, g"));
    assert_detail_holds(detail, "  last\nand 3 further records\n");
}

static void pass_on_macos_says_what_was_not_seen(void **state)
{
    assert_detail_holds(detail_of_records("only: []", "{'event':'start','platform':'macos'}\n" STOP),
                        UNSEEN_ON_MACOS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOG_TEST(entry_matches_on_label_boundaries_and_its_port),
        LOG_TEST(every_name_on_a_connection_counts),
        LOG_TEST(trap_fails_unless_must_lists_it),
        LOG_TEST(attempt_without_a_record_or_a_name_is_not_missed),
        LOG_TEST(log_without_its_end_fails_the_test),
        LOG_TEST(attempt_in_a_later_part_of_the_log_counts),
        LOG_TEST(busy_host_leaves_room_for_the_records_of_others),
        LOG_TEST(pass_on_macos_says_what_was_not_seen),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
