#include "log_fixture.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/base/json.h"
#include "lib/log/chain.h"
#include "lib/log/flood.h"
#include "lib/log/lines.h"
#include "lib/log/reader.h"
#include "lib/log/summary.h"

/* Checks the chain with cJSON, and not with our own reader. Returns the last record. */
static cJSON *assert_chained(const char *path, char prev[DIGEST_HEX_SIZE])
{
    struct text content = content_of(path);
    struct cursor rest = text_cursor(&content), line;
    cJSON *record = NULL;

    for (uint64_t seq = 1; cursor_take_until(&rest, "\n", &line); seq++) {
        cJSON_Delete(record);
        record = json_parse(line, NULL);
        assert_non_null(record);
        assert_int_equal(json_count(record, "seq"), seq);
        assert_string_equal(json_string(record, "prev"), prev);
        assert_true(line.size < LINE_LIMIT / 2);
        digest_hex(line, prev);
    }
    assert_int_equal(rest.size, 0);
    text_free(&content);
    return record;
}

static void assert_whole(const char *path)
{
    cJSON *last = assert_chained(path, (char[]){CHAIN_ORIGIN});

    assert_string_equal(json_string(last, "event"), "stop");
    cJSON_Delete(last);
}

static off_t size_of(const char *path)
{
    struct stat status;

    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

static void assert_file_holds(const char *path, const char *part)
{
    struct text content = content_of(path);

    assert_holds(text_string(&content), part);
    text_free(&content);
}

static void compare_readers(void *owner, struct cursor line)
{
    cJSON *theirs = json_parse(line, NULL);
    struct record ours = {0};
    struct strings fields = {0};

    assert_true(theirs && record_parse(&ours, line));
    assert_true(cursor_equals(ours.host, json_string(theirs, "host") ? json_string(theirs, "host") : ""));
    assert_int_equal(ours.id, json_count(theirs, "id"));
    record_list(ours.fields, &fields);
    assert_int_equal(fields.count, cJSON_GetArraySize(json_member(theirs, "fields")));
    strings_free(&fields);
    record_free(&ours);
    cJSON_Delete(theirs);
    ++*(int *)owner;
}

static void any_bytes_make_one_bounded_record_that_reads_back(void **state)
{
    static char string[20000];
    char path[256];
    struct log *log = open_log(path);
    uint64_t seed = 1;
    int seen = 0;

    log_observe(log, compare_readers, &seen);
    for (uint64_t id = 1; id <= 200; id++) {
        size_t size = choose(&seed, id % 20 ? 40 : sizeof string);
        struct strings list = {0};

        for (size_t i = 0; i < size; i++)
            string[i] =
                (char)(choose(&seed, 2) ? 1 + choose(&seed, 255) : (size_t) "\"\\]},\n"[choose(&seed, 6)]);
        string[size] = '\0';
        for (size_t i = choose(&seed, 200); i > 0; i--)
            strings_add(&list, string);
        assert_true(log_request(log, &(struct log_verdict){id, VERDICT_TRAP, string, 1, .detail = string},
                                &(struct log_request){string, string, &list, &list, string}));
        strings_free(&list);
    }
    assert_true(log_finish(log, NULL));
    assert_int_equal(seen, 201);
    assert_whole(path);
}

static void a_query_is_never_written(void **state)
{
    char path[256];
    struct log *log = open_log(path);

    assert_true(
        log_request(log, &(struct log_verdict){1}, &(struct log_request){"GET", "/search?key=secret"}));
    assert_true(log_finish(log, NULL));
    assert_file_holds(path, "\"path\":\"/search\",");
}

static void run_numbers_go_on_past_deleted_logs_and_a_lost_counter(void **state)
{
    char path[256], *counter = format_string("%s/last-run", places.state);

    assert_true(log_finish(open_log(path), NULL));
    unlink(path);
    assert_true(log_finish(open_log(path), NULL));
    assert_file_holds(path, "\"run\":2,");
    assert_int_equal(unlink(counter), 0);
    assert_true(log_finish(open_log(path), NULL));
    assert_file_holds(path, "\"run\":3,");
    free(counter);
}

static void files_in_the_way_are_kept_and_a_link_is_refused(void **state)
{
    struct error error;

    assert_int_equal(chdir(places.home), 0);
    for (int i = 0; i < 3; i++)
        assert_true(log_finish(log_open(&places, &(struct log_run){"a.jsonl"}, NULL), NULL));
    assert_file_holds("a.old-1.jsonl", "\"run\":1,");
    assert_file_holds("a.old-2.jsonl", "\"run\":2,");
    assert_int_equal(symlink("a.jsonl", "link"), 0);
    assert_null(log_open(&places, &(struct log_run){"link"}, &error));
    assert_holds(error.text, "not a regular file");
    assert_file_holds("a.jsonl", "\"run\":3,");
}

static void rotation_carries_the_chain_the_rules_and_open_connections_on(void **state)
{
    char path[256], prev[] = CHAIN_ORIGIN, *second = store_path(places.logs, NULL, 1, 2);
    struct log *log = open_log(path);
    struct tally tally = {0};

    log_host(log, 1, VERDICT_ALLOW, "example.com");
    assert_true(log_reload(log, "second", NULL));
    assert_true(log_reload(log, "third", "broken"));
    assert_true(log_rotate(log, NULL));
    log_close(log, 1, 5, 7, 1, NULL);
    assert_true(log_finish(log, NULL));
    cJSON_Delete(assert_chained(path, prev));
    cJSON_Delete(assert_chained(second, prev));
    assert_file_holds(second, "\"rules\":\"second\"");
    assert_true(tally_read(&tally, path, NULL));
    assert_int_equal(tally.row_count, 1);
    assert_int_equal(tally.rows[0]->received, 7);
    tally_free(&tally);
    free(second);
}

static fsblkcnt_t free_kib = 1 << 20;

/* Takes the place of the C library's. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fstatvfs(int fd, struct statvfs *disk)
{
    *disk = (struct statvfs){.f_frsize = 1024, .f_blocks = 1 << 20, .f_bavail = free_kib};
    return 0;
}

static void a_full_file_is_sealed_by_itself_once_the_disk_has_256_mib_free(void **state)
{
    char path[256], item[64] = "";
    struct log *log = open_log(path);
    struct strings list = {0};

    memset(item, 'x', sizeof item - 1);
    while (list.count < 64)
        strings_add(&list, item);
    free_kib = 256 * 1024 - 1;
    while (size_of(path) < CHAIN_FILE_LIMIT)
        assert_true(log_request(log, &(struct log_verdict){1, VERDICT_ALLOW},
                                &(struct log_request){.headers = &list, .fields = &list}));
    assert_false(log_host(log, 2, VERDICT_ALLOW, "a.example"));
    free_kib++;
    assert_true(log_host(log, 3, VERDICT_ALLOW, "a.example"));
    assert_true(log_finish(log, NULL));
    assert_in_range(size_of(path), CHAIN_FILE_LIMIT, CHAIN_FILE_LIMIT + 10000);
    assert_file_holds(path, "\"next\":\"run-000001.2.jsonl\"");
    strings_free(&list);
}

static void a_short_write_refuses_and_leaves_the_chain_whole(void **state)
{
    char path[256];
    struct log *log = open_log(path);
    struct rlimit usual;
    off_t size = size_of(path);

    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size + 20, usual.rlim_max});
    bool written =
        log_host(log, 1, VERDICT_ALLOW, "a.example") || log_host(log, 2, VERDICT_ALLOW, "a.example");
    setrlimit(RLIMIT_FSIZE, &usual);
    clearerr(stderr);

    assert_false(written);
    assert_int_equal(size_of(path), size);
    assert_true(log_host(log, 3, VERDICT_ALLOW, "a.example"));
    assert_true(log_finish(log, NULL));
    assert_whole(path);
    assert_file_holds(path, "\"lost\":2,");
}

static uint64_t hold_allowed(struct log *log, uint64_t id)
{
    return log_hold_allowed(log,
                            &(struct log_verdict){id, VERDICT_ALLOW, "held.example", 443, REASON_ALLOWED});
}

static void held_records_are_written_together_or_lost_together(void **state)
{
    char path[256];
    struct log *log = open_log(path);
    struct rlimit usual;
    off_t size = size_of(path);
    uint64_t first = hold_allowed(log, 1), second = hold_allowed(log, 2);

    assert_int_equal(size_of(path), size);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size + 300, usual.rlim_max}); /* room for the first alone */
    bool written = log_lookup(log, &(struct log_verdict){.host = "a.example"});
    setrlimit(RLIMIT_FSIZE, &usual);
    clearerr(stderr);

    assert_false(written);
    assert_int_equal(size_of(path), size);
    assert_true(log_settle(log, hold_allowed(log, 3)));
    assert_file_holds(path, "\"lost\":3,");
    assert_false(log_settle(log, first));
    assert_false(log_settle(log, second));
    assert_true(log_finish(log, NULL));
    assert_whole(path);
}

static void a_run_that_cannot_write_its_start_leaves_no_file(void **state)
{
    struct strings paths = {0};
    struct rlimit usual;

    signer_free(store_open_signer(&places, NULL));
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, usual.rlim_max});
    struct log *log = log_open(&places, &(struct log_run){0}, NULL);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_null(log);
    assert_int_equal(store_last_run(&places), 0);
    store_list(places.logs, &paths);
    assert_int_equal(paths.count, 0);
}

static void a_flood_of_refused_permissions_is_counted_and_hides_no_grant(void **state)
{
    enum { FLOOD = 20000 };
    char path[256], *subject = format_string("%1000s", "./build");
    struct log *log = open_log(path);
    struct tally tally = {0};

    for (size_t i = 0; i < FLOOD; i++)
        assert_true(log_permission(log, "delete", subject, "unasked"));
    for (size_t i = 0; i < 3; i++)
        assert_true(log_permission(log, "delete", subject, "once"));
    assert_true(log_finish(log, NULL));

    assert_in_range(size_of(path), FLOOD_RATION / 2, FLOOD_RATION + (1 << 20));
    assert_true(tally_read(&tally, path, NULL));
    assert_int_equal(tally.permissions.refused, FLOOD);
    assert_int_equal(tally.permissions.granted, 3);
    assert_int_equal(tally.row_count, 0);
    tally_free(&tally);
    free(subject);
}

static void a_trapped_connection_in_a_flood_counts_once_though_it_fails_later(void **state)
{
    enum { FLOOD = 8000 };
    char path[256], detail[1000] = "";
    struct log *log = open_log(path);
    struct tally tally = {0};

    memset(detail, 'x', sizeof detail - 1);
    for (uint64_t id = 1; id <= FLOOD; id++) {
        struct log_verdict verdict = {id, VERDICT_TRAP, "deepseek.com", 443, .detail = detail};

        assert_true(log_connect(log, &verdict));
        verdict.repeats = true;
        assert_true(log_connect(log, &verdict));
        log_close(log, id, 0, 0, 0, NULL);
    }
    assert_true(log_finish(log, NULL));

    assert_true(tally_read(&tally, path, NULL));
    assert_true(tally.omitted > 0);
    assert_int_equal(tally.totals[OUTCOME_TRAPPED].attempts, FLOOD);
    tally_free(&tally);
}

static void a_flood_is_counted_in_bounded_room_and_hides_nothing_else(void **state)
{
    enum { FLOOD = 60000 };
    char path[256], detail[1000] = "", host[32];
    struct log *log = open_log(path);
    struct tally tally = {0};

    memset(detail, 'x', sizeof detail - 1);
    for (uint64_t id = 1; id <= FLOOD; id++) {
        snprintf(host, sizeof host, "h%d.example", id < FLOOD / 2 ? 0 : (int)id);
        assert_true(log_connect(log, &(struct log_verdict){id, VERDICT_DENY, host, 443, .detail = detail}));
        log_close(log, id, 0, 0, 0, NULL);
    }
    assert_true(log_connect(
        log, &(struct log_verdict){FLOOD + 1, VERDICT_TRAP, "api.deepseek.com", .detail = detail}));
    log_host(log, FLOOD + 2, VERDICT_ALLOW, "overturned.example");
    assert_true(log_connect(
        log, &(struct log_verdict){FLOOD + 2, VERDICT_DENY, "overturned.example", .detail = detail}));
    assert_true(log_finish(log, NULL));

    assert_in_range(size_of(path), FLOOD_RATION / 2, FLOOD_RATION + (1 << 20));
    assert_true(tally_read(&tally, path, NULL));
    assert_int_equal(tally.totals[OUTCOME_REFUSED].attempts, FLOOD + 1);
    assert_int_equal(tally.totals[OUTCOME_ALLOWED].attempts, 0);
    assert_string_equal(tally.rows[0]->host, "api.deepseek.com");
    /* The ration refills by a record every half minute, so a slow run names a few more. */
    assert_in_range(tally.totals[OUTCOME_REFUSED].hosts, FLOOD_SUBJECT_LIMIT, FLOOD_SUBJECT_LIMIT + 8);
    tally_free(&tally);
}

static void a_spent_ration_refills_and_reports_grow_rare(void **state)
{
    struct flood flood = {.has_counts = true};
    int reports = 0;

    assert_true(flood_spend(&flood, FLOOD_DENIED, FLOOD_RATION, 0));
    assert_false(flood_spend(&flood, FLOOD_DENIED, 100, 99 * FLOOD_REFILL_MS));
    assert_true(flood_spend(&flood, FLOOD_DENIED, 100, 100 * FLOOD_REFILL_MS));
    for (uint64_t second = 0; second < 24 * 60 * 60; second++)
        reports += flood_report_is_due(&flood, second * 1000);
    assert_in_range(reports, 24, 40);
}

static void a_request_with_a_second_record_counts_once(void **state)
{
    char path[256];
    struct log *log = open_log(path);
    struct log_verdict allowed = {1, VERDICT_ALLOW, "example.com", 443};
    struct tally tally = {0};

    assert_true(log_connect(log, &allowed));
    assert_true(log_request(log, &allowed, &(struct log_request){"POST", "/"}));
    assert_true(
        log_request(log, &allowed, &(struct log_request){"POST", "/", .model = "late", .amends = true}));
    assert_true(log_finish(log, NULL));
    assert_true(tally_read(&tally, path, NULL));
    assert_int_equal(tally.rows[0]->requests, 1);
    tally_free(&tally);
}

static void the_summary_gives_last_verdicts_and_a_command_that_is_safe_to_paste(void **state)
{
    char path[256];
    struct log *log = open_log(path);
    struct text summary = {0};

    log_host(log, 1, VERDICT_ALLOW, "github.com");
    log_host(log, 2, VERDICT_ALLOW, "front.example");
    log_host(log, 2, VERDICT_TRAP, "api.deepseek.com");
    log_host(log, 3, VERDICT_DENY, "$(x)\x1b[2J");
    assert_true(log_connect(log, &(struct log_verdict){4, VERDICT_DENY, "git.example", 22, REASON_UNLISTED}));
    assert_true(log_connect(log, &(struct log_verdict){5, VERDICT_DENY, "db.example", 443, REASON_PRIVATE}));
    assert_true(log_permission(log, "delete", "./build", "once"));
    assert_true(log_permission(log, "delete", "./data", "deny"));
    assert_true(log_ask(log, "github.com", 443, "once"));
    assert_true(log_finish(log, NULL));
    assert_true(summary_add(&summary, path, NULL, "shown.jsonl", NULL));
    assert_string_equal(
        text_string(&summary),
        "1 host allowed, 3 refused, 1 trapped\n"
        "  allowed  github.com\n"
        "  refused  $(x)\\x1b[2J, db.example (private), git.example:22\n"
        "  trapped  api.deepseek.com\n"
        "  asked    1 permission granted, 1 refused\n"
        "  to allow dsh-airlock allow db.example --private   # or go through them all: dsh-airlock review\n"
        "  log      shown.jsonl\n");
    text_free(&summary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOG_TEST(any_bytes_make_one_bounded_record_that_reads_back),
        LOG_TEST(a_query_is_never_written),
        LOG_TEST(run_numbers_go_on_past_deleted_logs_and_a_lost_counter),
        LOG_TEST(files_in_the_way_are_kept_and_a_link_is_refused),
        LOG_TEST(rotation_carries_the_chain_the_rules_and_open_connections_on),
        LOG_TEST(a_full_file_is_sealed_by_itself_once_the_disk_has_256_mib_free),
        LOG_TEST(a_short_write_refuses_and_leaves_the_chain_whole),
        LOG_TEST(held_records_are_written_together_or_lost_together),
        LOG_TEST(a_run_that_cannot_write_its_start_leaves_no_file),
        LOG_TEST(a_trapped_connection_in_a_flood_counts_once_though_it_fails_later),
        LOG_TEST(a_flood_is_counted_in_bounded_room_and_hides_nothing_else),
        LOG_TEST(a_flood_of_refused_permissions_is_counted_and_hides_no_grant),
        cmocka_unit_test(a_spent_ration_refills_and_reports_grow_rare),
        LOG_TEST(a_request_with_a_second_record_counts_once),
        LOG_TEST(the_summary_gives_last_verdicts_and_a_command_that_is_safe_to_paste),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
