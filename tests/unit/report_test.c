#include "log_fixture.h"

#include "lib/log/store.h"
#include "lib/report/report.h"

enum { RECORDS = 8, STRIDE = 3 };

/* A sealed log of RECORDS records. Returns its content. */
static struct text write_log(char path[256])
{
    struct log *log = open_log(path);

    for (uint64_t id = 1; id <= RECORDS - 2; id++)
        log_host(log, id, id % 2 ? VERDICT_TRAP : VERDICT_ALLOW, "example.com");
    assert_true(log_finish(log, NULL));
    return content_of(path);
}

static void overwrite(const char *path, struct cursor content)
{
    FILE *file = fopen(path, "w");

    assert_int_equal(fwrite(content.data, 1, content.size, file), content.size);
    fclose(file);
}

static struct verification verify_as(const char *path, struct cursor content)
{
    struct signer *signer = store_open_signer(&places, NULL);
    struct verification result;

    overwrite(path, content);
    assert_true(verify_file(path, signer, NULL, NULL, &result, NULL));
    signer_free(signer);
    return result;
}

static void any_changed_byte_is_found_at_its_record_or_the_link_before_it(void **state)
{
    char path[256];
    struct text log = write_log(path);
    uint64_t seed = 3, record = 1;

    assert_int_equal(verify_as(path, text_cursor(&log)).integrity, INTEGRITY_SEALED);
    for (size_t i = 0; i < log.size; record += log.data[i++] == '\n') {
        char flip = (char)(1 << choose(&seed, 8));

        /* A later format is refused, not verified. */
        if (i % STRIDE || cursor_ends_with((struct cursor){log.data, i}, "\"version\":"))
            continue;
        log.data[i] ^= flip;

        struct verification result = verify_as(path, text_cursor(&log));
        log.data[i] ^= flip;
        assert_int_equal(result.integrity, INTEGRITY_BROKEN);
        assert_in_range(result.first_bad, record - 1, record);
    }
    text_free(&log);
}

static void no_prefix_of_a_log_is_sealed(void **state)
{
    char path[256];
    struct text log = write_log(path);

    for (size_t size = 0; size < log.size; size++) {
        bool ends_a_line = size && log.data[size - 1] == '\n';

        if (ends_a_line || log.data[size] == '\n' || size % STRIDE == 0)
            assert_int_equal(verify_as(path, (struct cursor){log.data, size}).integrity,
                             ends_a_line ? INTEGRITY_UNSEALED : INTEGRITY_BROKEN);
    }
    text_free(&log);
}

static void removed_moved_and_added_lines_are_named(void **state)
{
    static const struct {
        const char *order, *finding;
        uint64_t first_bad;
    } cases[] = {
        {"1235678", "record 4 was removed or moved", 4},
        {"2345678", "record 1 was removed or moved", 1},
        {"1234568", "record 7 was removed or moved", 7},
        {"12435678", "record 3 was removed or moved", 3},
        {"123345678", "line 4 holds a second record 3", 3},
        {"123456783", "line 9 was added after the seal", 9},
        {"12345", "intact up to record 5, not sealed", 0},
    };
    char path[256];
    struct text log = write_log(path);
    struct cursor lines[RECORDS], rest = text_cursor(&log);

    for (size_t i = 0; i < RECORDS; i++)
        cursor_take_item(&rest, '\n', &lines[i]);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text changed = {0};

        for (const char *digit = cases[i].order; *digit; digit++)
            text_printf(&changed, "%.*s\n", CURSOR_FORMAT(lines[*digit - '1']));

        struct verification result = verify_as(path, text_cursor(&changed));
        assert_holds(result.finding.text, cases[i].finding);
        assert_int_equal(result.first_bad, cases[i].first_bad);
        text_free(&changed);
    }
    text_free(&log);
}

static void read_project(struct report *report)
{
    struct signer *signer = store_open_signer(&places, NULL);

    assert_true(series_add_project(&report->series, &places, NULL));
    assert_true(report_read(report, signer, NULL));
    signer_free(signer);
}

static void assert_headline(struct report report, const char *headline)
{
    read_project(&report);
    assert_holds(text_string(&report.headline), headline);
    report_free(&report);
}

static struct report with_check(enum check_result result)
{
    struct report report = {0};

    checks_add(&report.checks, (struct check){.name = "one", .result = result});
    checks_add(&report.checks, (struct check){.name = "other", .result = CHECK_NOT_APPLICABLE});
    return report;
}

static void checks_outrank_traps_and_a_broken_log_outranks_checks(void **state)
{
    char path[256];
    struct text log = write_log(path);

    assert_headline((struct report){0}, "Nothing reached DeepSeek. The logs show no attempt to reach it.");
    assert_headline(with_check(CHECK_PASSED), "Passed: 1 of 1 check held");
    assert_headline(with_check(CHECK_FAILED), "Failed: 1 of 1 check did not hold");
    overwrite(path, (struct cursor){log.data, strchr(log.data, '\n') + 1 - log.data});
    assert_headline(with_check(CHECK_PASSED), "Not verified: a log is not sealed");
    overwrite(path, (struct cursor){log.data, log.size - 1});
    assert_headline(with_check(CHECK_PASSED), "Not verified: a log does not verify");
    text_free(&log);
}

static void a_missing_or_foreign_part_of_a_run_shows(void **state)
{
    char first[256], other[256], *second = store_path(places.logs, NULL, 1, 2);
    struct log *log = open_log(first);

    assert_true(log_rotate(log, NULL));
    assert_true(log_finish(log, NULL));
    assert_true(log_finish(open_log(other), NULL));
    assert_headline((struct report){0}, "Nothing reached DeepSeek.");

    struct text content = content_of(first);
    unlink(first);
    assert_headline((struct report){0}, "Incomplete");
    overwrite(first, text_cursor(&content));
    text_free(&content);

    content = content_of(other);
    overwrite(second, text_cursor(&content));
    assert_headline((struct report){0}, "Not verified");
    unlink(second);
    assert_headline((struct report){0}, "Not verified");
    text_free(&content);
    free(second);
}

static void details_stop_at_their_limit_and_count_the_rest(void **state)
{
    char path[256], target[32];
    struct log *log = open_log(path);
    struct report report = {0};
    struct text text = {0};

    for (int i = 0; i < DETAIL_LIMIT + 5; i++) {
        snprintf(target, sizeof target, "/%d", i);
        assert_true(log_request(log, &(struct log_verdict){1, VERDICT_TRAP, "a.example"},
                                &(struct log_request){"GET", target}));
    }
    assert_true(log_finish(log, NULL));
    read_project(&report);
    assert_int_equal(report.details.trapped.count, DETAIL_LIMIT);
    report_add_text(&text, &report);
    assert_holds(text_string(&text), "Not shown here: 5 more.");
    text_free(&text);
    report_free(&report);
}

static struct text report_on_all(void (*add)(struct text *, const struct report *))
{
    struct report report = {0};
    struct text text = {0};

    assert_true(series_add_project(&report.series, &places, NULL) && report_read(&report, NULL, NULL));
    add(&text, &report);
    report_free(&report);
    return text;
}

static void rules_that_change_between_runs_are_a_rule_change(void **state)
{
    static const char *const rules[] = {"first", "second", "third"};

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        struct log *log = log_open(&places, &(struct log_run){.rules_hash = rules[i]}, NULL);

        assert_true(log_reload(log, "second", NULL) && log_reload(log, "third", "broken")
                    && log_finish(log, NULL));
    }

    struct text text = report_on_all(report_add_markdown);
    assert_holds(text.data, "| 3 | Started under other rules than the run before | `third` |");
    assert_null(strstr(text.data, "| 2 | Started"));
    text_free(&text);
}

static void hosts_read_plainly_and_one_long_name_keeps_the_table(void **state)
{
    char path[256];
    struct log *log = open_log(path);

    log_host(log, 1, VERDICT_ALLOW, "down.example");
    log_close(log, 1, 0, 0, 1, "refused");
    log_host(
        log, 2, VERDICT_ALLOW,
        "a-long-name-of-the-kind-that-a-cloud-gives-to-a-bucket-of-files.region-with-a-long-name.example");
    log_host(log, 3, VERDICT_DENY, "other.example");
    assert_true(log_finish(log, NULL));

    struct text text = report_on_all(report_add_text), page = report_on_all(report_add_html);
    assert_holds(text.data, "long-name.example\n                          1           0 B       0 B\n");
    assert_holds(text.data, "\n  down.example            1       1   0 B       0 B\n");
    assert_holds(text.data, "other.example  not on the allowlist");
    assert_holds(page.data, "1 connection, 1 failed");
    text_free(&text);
    text_free(&page);
}

static void trapped_requests_to_one_path_give_their_total_their_largest_and_every_field(void **state)
{
    char path[256], name[16];
    struct log *log = open_log(path);
    struct log_verdict trap = {1, VERDICT_TRAP, "api.deepseek.com", 443, REASON_DEEPSEEK};
    struct strings small = {(char *[]){"ping"}, 1}, large = {(char *[]){"files", "ping"}, 2};
    struct report report = {0};

    assert_true(
        log_request(log, &trap, &(struct log_request){"POST", "/a", .fields = &small, .body_bytes = 1}));
    assert_true(
        log_request(log, &trap, &(struct log_request){"POST", "/a", .fields = &large, .body_bytes = 500000}));
    assert_true(
        log_request(log, &trap, &(struct log_request){"POST", "/a", .fields = &small, .body_bytes = 20000}));
    for (int i = 0; i < NAMES_IN_AN_EXAMPLE + 5; i++) {
        snprintf(name, sizeof name, "f%d", i);
        assert_true(log_request(
            log, &trap,
            &(struct log_request){"POST", "/b", .fields = &(struct strings){(char *[]){name}, 1}}));
    }
    assert_true(log_finish(log, NULL));

    struct text text = report_on_all(report_add_markdown);
    assert_holds(text.data, "| `POST /a to api.deepseek.com` | 3 | 520 kB | 500 kB | `ping, files` |");
    read_project(&report);
    assert_int_equal(report.details.deepseek.items[1]->fields.count, NAMES_IN_AN_EXAMPLE + 1);
    assert_string_equal(report.details.deepseek.items[1]->fields.items[NAMES_IN_AN_EXAMPLE], "…");
    report_free(&report);
    text_free(&text);
}

static void junit_has_a_failure_for_each_failed_check_and_keeps_text_as_text(void **state)
{
    struct checks checks = {0};
    struct text xml = {0};

    checks_add(&checks, (struct check){"box", "a \"b\"", CHECK_FAILED, "<x>\n\x1b]]>", 1500});
    checks_add(&checks, (struct check){NULL, "c", CHECK_NOT_APPLICABLE});
    checks_add(&checks, (struct check){NULL, "d", CHECK_PASSED});
    checks_add_junit(&xml, "proof", &checks);
    assert_holds(text_string(&xml), "name=\"proof\" tests=\"3\" failures=\"1\" errors=\"0\" skipped=\"1\"");
    assert_holds(text_string(&xml),
                 "<testcase name=\"a &#34;b&#34;\" classname=\"box\" time=\"1.500\">"
                 "<failure message=\"&#60;x&#62;\">&#60;x&#62;&#10;\\x1b]]&#62;</failure>");
    assert_holds(text_string(&xml), "name=\"c\" classname=\"proof\" time=\"0.000\"><skipped>");
    assert_holds(text_string(&xml), "name=\"d\" classname=\"proof\" time=\"0.000\"></testcase>");
    text_free(&xml);
    checks_free(&checks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOG_TEST(any_changed_byte_is_found_at_its_record_or_the_link_before_it),
        LOG_TEST(no_prefix_of_a_log_is_sealed),
        LOG_TEST(removed_moved_and_added_lines_are_named),
        LOG_TEST(checks_outrank_traps_and_a_broken_log_outranks_checks),
        LOG_TEST(a_missing_or_foreign_part_of_a_run_shows),
        LOG_TEST(details_stop_at_their_limit_and_count_the_rest),
        LOG_TEST(rules_that_change_between_runs_are_a_rule_change),
        LOG_TEST(hosts_read_plainly_and_one_long_name_keeps_the_table),
        LOG_TEST(trapped_requests_to_one_path_give_their_total_their_largest_and_every_field),
        cmocka_unit_test(junit_has_a_failure_for_each_failed_check_and_keeps_text_as_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
