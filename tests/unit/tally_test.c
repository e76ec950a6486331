/* Random traffic, of which the test keeps its own count, and every view of it. */
#include "log_fixture.h"

#include <sys/resource.h>

#include "lib/base/json.h"
#include "lib/log/store.h"
#include "lib/log/summary.h"
#include "lib/log/wording.h"
#include "lib/report/report.h"
#include "proxy/console/overview.h"

enum { SEEDS = 25, MOST_EVENTS = 120, HANDSHAKE = 700 };

struct traffic {
    struct log *log;
    uint64_t seed, last_id;
    struct tally_figures expected;
    struct overview live; /* the console's */
};

static struct log_verdict verdict_on(uint64_t id, enum verdict verdict, const char *host, enum reason reason)
{
    return (struct log_verdict){id, verdict, host, 443, reason, .source = SOURCE_COMMAND};
}

static void connect_as(struct traffic *traffic, struct log_verdict verdict)
{
    assert_true(log_connect(traffic->log, &verdict));
}

static void request_as(struct traffic *traffic, struct log_verdict verdict, bool amends)
{
    assert_true(log_request(traffic->log, &verdict, &(struct log_request){"POST", "/", .amends = amends}));
}

static struct log_verdict open_allowed(struct traffic *traffic)
{
    struct log_verdict allowed =
        verdict_on(++traffic->last_id, VERDICT_ALLOW, choose(&traffic->seed, 2) ? "a.example" : "b.example",
                   REASON_ALLOWED);

    connect_as(traffic, allowed);
    return allowed;
}

/* Returns the bytes that were sent. */
static uint64_t close_used(struct traffic *traffic, uint64_t id)
{
    uint64_t sent = HANDSHAKE + choose(&traffic->seed, 100000), received = choose(&traffic->seed, 100000);

    log_close(traffic->log, id, sent, received, 1, NULL);
    traffic->expected.sent += sent;
    traffic->expected.received += received;
    return sent;
}

static void is_allowed(struct traffic *traffic)
{
    struct log_verdict allowed = open_allowed(traffic);

    for (size_t left = choose(&traffic->seed, 3); left; left--)
        request_as(traffic, allowed, false);
    if (!choose(&traffic->seed, 20))
        assert_true(log_rotate(traffic->log, NULL));
    close_used(traffic, allowed.id);
    traffic->expected.allowed++;
}

static void fails(struct traffic *traffic)
{
    struct log_verdict allowed = open_allowed(traffic);
    size_t errors = choose(&traffic->seed, 3);

    for (size_t i = 0; i < errors; i++) {
        request_as(traffic, allowed, false);
        log_failed(traffic->log, allowed.id, 502, NULL);
    }
    log_close(traffic->log, allowed.id, 0, 0, 1, errors == 1 ? NULL : "it cannot be reached");
    traffic->expected.allowed++;
    traffic->expected.failed++;
}

static void is_stopped_at_once(struct traffic *traffic)
{
    struct log_verdict verdicts[] = {verdict_on(0, VERDICT_TRAP, "api.deepseek.com", REASON_DEEPSEEK),
                                     verdict_on(0, VERDICT_TRAP, "own.example", REASON_TRAPPED),
                                     verdict_on(0, VERDICT_DENY, "c.example", REASON_UNLISTED)};
    uint64_t *counts[] = {&traffic->expected.deepseek, &traffic->expected.trapped,
                          &traffic->expected.refused};
    size_t kind = choose(&traffic->seed, COUNT_OF(verdicts));

    verdicts[kind].id = ++traffic->last_id;
    connect_as(traffic, verdicts[kind]);
    if (choose(&traffic->seed, 2))
        request_as(traffic, verdicts[kind], false);
    log_close(traffic->log, traffic->last_id, 0, 0, 1, NULL);
    ++*counts[kind];
}

/* Before the proxy has shaken hands with the host, after that, or after a request has passed too. */
static void names_deepseek_in_a_tunnel(struct traffic *traffic)
{
    struct log_verdict allowed = open_allowed(traffic);
    struct log_verdict trap = verdict_on(allowed.id, VERDICT_TRAP, "api.deepseek.com", REASON_DEEPSEEK);
    size_t stage = choose(&traffic->seed, 3);

    if (stage == 2) {
        request_as(traffic, allowed, false);
        traffic->expected.allowed++;
    }
    if (stage) {
        close_used(traffic, allowed.id);
        trap.continues = allowed.id;
        trap.id = ++traffic->last_id;
    }
    trap.via = stage ? "host" : "sni";
    trap.asked = allowed.host;
    connect_as(traffic, trap);
    log_close(traffic->log, trap.id, 0, 0, 1, NULL);
    traffic->expected.deepseek++;
}

/* As the first request, as a later one, or when a part of it has left. */
static void has_a_request_refused(struct traffic *traffic)
{
    struct log_verdict allowed = open_allowed(traffic);
    size_t stage = choose(&traffic->seed, 3);

    if (stage)
        request_as(traffic, allowed, false);
    request_as(traffic, verdict_on(allowed.id, VERDICT_DENY, allowed.host, REASON_ADD_ON), stage == 2);

    uint64_t sent = close_used(traffic, allowed.id);
    traffic->expected.refused++;
    traffic->expected.allowed += stage > 0;
    traffic->expected.cut += stage == 2;
    traffic->expected.sent_first += stage == 2 ? sent : 0;
}

static void is_cut_by_new_rules(struct traffic *traffic)
{
    struct log_verdict allowed = open_allowed(traffic);
    struct log_verdict refusal = verdict_on(++traffic->last_id, VERDICT_DENY, allowed.host, REASON_DENIED);

    traffic->expected.sent_first += close_used(traffic, allowed.id);
    refusal.continues = allowed.id;
    refusal.was_relayed = true;
    connect_as(traffic, refusal);
    log_close(traffic->log, refusal.id, 0, 0, 1, NULL);
    traffic->expected.allowed++;
    traffic->expected.refused++;
    traffic->expected.cut++;
}

/* It looks the name up twice, as the C library does, and then dials a port that is captured or is not. */
static void ignores_the_proxy(struct traffic *traffic)
{
    bool is_deepseek = choose(&traffic->seed, 2);
    struct log_verdict about = {.host = is_deepseek ? "chat.deepseek.com" : "c.example",
                                .source = SOURCE_COMMAND};

    for (int i = 0; i < 2; i++)
        assert_true(log_lookup(traffic->log, &about));
    if (is_deepseek && choose(&traffic->seed, 2)) {
        about = verdict_on(++traffic->last_id, VERDICT_TRAP, about.host, REASON_DEEPSEEK);
        about.via = "sni";
        connect_as(traffic, about);
        log_close(traffic->log, about.id, 0, 0, 1, NULL);
    } else {
        assert_true(log_direct(traffic->log, SOURCE_COMMAND, about.host, 8080, "tcp"));
    }
    ++*(is_deepseek ? &traffic->expected.deepseek : &traffic->expected.refused);
}

static void feed(void *overview, struct cursor line)
{
    overview_add(overview, line);
}

static void assert_figures(const struct tally_figures *figures, const struct tally_figures *expected)
{
    assert_memory_equal(figures, expected, sizeof *figures);
}

static void assert_live(struct traffic *traffic)
{
    const struct tally_figures *expected = &traffic->expected;
    struct text state = {0};

    text_add(&state, "{\"version\":1");
    overview_add_totals(&traffic->live, traffic->log, 0, 0, &state);
    text_add(&state, "}");
    assert_figures(&traffic->live.tally.figures, expected);

    cJSON *root = json_parse(text_cursor(&state), NULL);
    const cJSON *totals = json_member(root, "totals");
    assert_int_equal(json_count(totals, "allow"), expected->allowed);
    assert_int_equal(json_count(totals, "failed"), expected->failed);
    assert_int_equal(json_count(totals, "deny"), expected->refused);
    assert_int_equal(json_count(totals, "trap"), expected->deepseek + expected->trapped);
    assert_int_equal(json_count(totals, "sent"), expected->sent);
    assert_int_equal(json_count(totals, "received"), expected->received);
    cJSON_Delete(root);
    text_free(&state);
}

static void (*const events[])(struct traffic *) = {is_allowed,
                                                   fails,
                                                   is_stopped_at_once,
                                                   names_deepseek_in_a_tunnel,
                                                   has_a_request_refused,
                                                   is_cut_by_new_rules,
                                                   ignores_the_proxy};

static void play(struct traffic *traffic)
{
    for (size_t left = 1 + choose(&traffic->seed, MOST_EVENTS); left; left--) {
        events[choose(&traffic->seed, COUNT_OF(events))](traffic);
        BEST_EFFORT(log_settle(traffic->log, 0));
        assert_live(traffic);
    }
}

static uint64_t sum_of(const cJSON *items, const char *name)
{
    const cJSON *item;
    uint64_t sum = 0;

    cJSON_ArrayForEach (item, items)
        sum += json_count(item, name);
    return sum;
}

static void assert_json(const struct report *report, const struct tally_figures *expected)
{
    struct text text = {0};

    report_add_json(&text, report);

    cJSON *root = json_parse(text_cursor(&text), NULL);
    const cJSON *totals = json_member(root, "totals"), *allow = json_member(totals, "allow");
    const cJSON *steps = json_member(json_member(root, "timeline"), "steps");
    assert_figures(
        &(struct tally_figures){json_count(totals, "deepseek"),
                                json_count(json_member(totals, "trap"), "attempts") - expected->deepseek,
                                json_count(json_member(totals, "deny"), "attempts")
                                    + json_count(json_member(totals, "direct"), "attempts"),
                                json_count(allow, "attempts"), json_count(totals, "failed"),
                                json_count(totals, "cut"), json_count(totals, "sent_first"),
                                json_count(allow, "sent"), json_count(allow, "received")},
        expected);
    assert_int_equal(sum_of(steps, "allow"), expected->allowed);
    assert_int_equal(sum_of(steps, "trap"), expected->deepseek + expected->trapped);
    assert_int_equal(sum_of(steps, "deny") + sum_of(steps, "direct"), expected->refused);
    assert_int_equal(sum_of(json_member(root, "hosts"), "failures"), expected->failed);
    cJSON_Delete(root);
    text_free(&text);
}

/* The number that ends just before `words`, or 0 where the text lacks them. */
static uint64_t number_before(const char *text, const char *words)
{
    const char *end = strstr(text, words), *start = end;

    while (start && start > text && byte_is_digit(start[-1]))
        start--;
    return start ? strtoull(start, NULL, 10) : 0;
}

/* The same for "1 NOUN was REST" or "2 NOUNs were REST". */
static uint64_t number_in_sentence(const char *text, const char *noun, const char *rest)
{
    char *one = format_string(" %s was %s", noun, rest), *many = format_string(" %ss were %s", noun, rest);
    uint64_t number = number_before(text, one) + number_before(text, many);

    free(one);
    free(many);
    return number;
}

static void assert_document(const struct report *report, void (*add)(struct text *, const struct report *),
                            const struct tally_figures *expected)
{
    const char *noun = expected->deepseek ? "other attempt" : "attempt";
    struct text text = {0}, sent_first = {0};

    add(&text, report);
    for (char *end = text.data; (end = strchr(end, '\n'));)
        *end = ' ';
    assert_int_equal(number_in_sentence(text.data, "attempt", "stopped on this machine"), expected->deepseek);
    assert_int_equal(number_in_sentence(text.data, noun, "stopped by the user"), expected->trapped);
    assert_int_equal(number_in_sentence(text.data, noun, "refused."), expected->refused);
    assert_int_equal(number_in_sentence(text.data, "connection", "allowed, to"), expected->allowed);
    assert_int_equal(number_in_sentence(text.data, "connection", "stopped only after"), expected->cut);
    assert_int_equal(number_before(text.data, " failed."), expected->failed);
    wording_add_size(&sent_first, expected->sent_first);
    text_add(&sent_first, " had been sent");
    assert_int_equal(strstr(text.data, sent_first.data) != NULL, expected->cut > 0);
    assert_null(strstr(text.data, " direct"));
    if (add == report_add_html) {
        assert_int_equal(number_before(text.data, "</b>for DeepSeek, all stopped"), expected->deepseek);
        assert_int_equal(number_before(text.data, "</b>stopped by own traps"), expected->trapped);
        assert_int_equal(number_before(text.data, "</b>refused"), expected->refused);
        assert_int_equal(number_before(text.data, "</b>allowed"), expected->allowed);
    }
    text_free(&sent_first);
    text_free(&text);
}

static bool is_in_name(uint8_t byte)
{
    return byte != ' ' && byte != ',';
}

/* A line of the summary has "HOST" or "HOST (3 times, ...)" for each row, with commas between them. */
static uint64_t attempts_in_summary(const char *summary, const char *label)
{
    struct cursor rest = cursor_of(summary), line, row, notes;
    uint64_t sum = 0;

    if (!cursor_take_until(&rest, label, &line) || !cursor_take_item(&rest, '\n', &line))
        return 0;
    for (line = cursor_trim(line); line.size; cursor_skip(&line, ", ")) {
        uint64_t times = 1;

        cursor_take_while(&line, is_in_name);
        if (cursor_skip(&line, " (") && cursor_take_until(&line, ")", &notes)
            && cursor_take_until(&notes, " times", &row))
            assert_true(cursor_to_number(row, 10, UINT32_MAX, &times));
        sum += times;
    }
    return sum;
}

static void assert_summary(const char *path, const struct tally_figures *expected)
{
    struct text summary = {0};

    assert_true(summary_add(&summary, path, NULL, NULL, NULL));
    assert_int_equal(attempts_in_summary(summary.data, "\n  allowed "), expected->allowed);
    assert_int_equal(attempts_in_summary(summary.data, "\n  refused ")
                         + attempts_in_summary(summary.data, "\n  direct "),
                     expected->refused);
    assert_int_equal(attempts_in_summary(summary.data, "\n  trapped "),
                     expected->deepseek + expected->trapped);
    text_free(&summary);
}

static void every_view_of_random_traffic_gives_the_same_figures(void **state)
{
    struct signer *signer = store_open_signer(&places, NULL);

    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        char path[256];
        struct traffic traffic = {open_log(path), seed * 7919};
        struct report report = {0};

        log_observe(traffic.log, feed, &traffic.live);
        play(&traffic);
        assert_true(log_finish(traffic.log, NULL));
        assert_summary(path, &traffic.expected);
        assert_true(series_add_run(&report.series, path, NULL, NULL) && report_read(&report, signer, NULL));
        assert_json(&report, &traffic.expected);
        assert_document(&report, report_add_text, &traffic.expected);
        assert_document(&report, report_add_markdown, &traffic.expected);
        assert_document(&report, report_add_html, &traffic.expected);
        report_free(&report);
        overview_free(&traffic.live);
    }
    signer_free(signer);
}

/* Each of `count` new hosts is allowed, refused, dialled, looked up and trapped, and none is DeepSeek's. */
static void add_hosts(struct tally *tally, size_t from, size_t count)
{
    static const struct record kinds[] = {{.event = EVENT_CONNECT, .verdict = VERDICT_ALLOW},
                                          {.event = EVENT_CONNECT},
                                          {.event = EVENT_CONNECT, .verdict = VERDICT_TRAP},
                                          {.event = EVENT_DIRECT},
                                          {.event = EVENT_DNS}};
    char host[64];

    for (size_t i = from * COUNT_OF(kinds); i < (from + count) * COUNT_OF(kinds); i++) {
        struct record record = kinds[i % COUNT_OF(kinds)];

        snprintf(host, sizeof host, "h%zu", i / COUNT_OF(kinds));
        record.host = cursor_of(host);
        tally_add(tally, &record);
        tally_add(tally, &(struct record){.event = EVENT_CLOSE});
    }
}

static void feed_tally(void *tally, struct cursor line)
{
    struct record record = {0};

    assert_true(record_parse(&record, line));
    tally_add(tally, &record);
    record_free(&record);
}

static void add_deepseek_lookups(struct tally *tally, size_t count)
{
    char host[64];

    for (size_t i = 0; i < 2 * count; i++) {
        snprintf(host, sizeof host, "h%zu.deepseek.com", i / 2);
        tally_add(
            tally,
            &(struct record){.event = EVENT_DNS, .host = cursor_of(host), .reason = cursor_of("deepseek")});
    }
}

static void past_its_limit_of_rows_the_tally_stops_growing_and_still_counts_right(void **state)
{
    enum { HOSTS = TALLY_ROW_LIMIT + 7, EVENTS = 600 };
    char path[256];
    struct traffic traffic = {open_log(path), 1, .expected = {1 + HOSTS, HOSTS, 2 * (uint64_t)HOSTS, HOSTS}};
    struct tally *tally = &traffic.live.tally;
    struct text text = {0};

    add_hosts(tally, 0, HOSTS - 5);

    size_t rows = tally->by_key.count;
    add_hosts(tally, HOSTS - 5, 5);
    assert_int_equal(tally->by_key.count, rows);

    /* DeepSeek has room of its own. */
    log_observe(traffic.log, feed_tally, tally);
    connect_as(&traffic, verdict_on(++traffic.last_id, VERDICT_TRAP, "late.deepseek.com", REASON_DEEPSEEK));
    text_add(&text, "{\"version\":1");
    overview_add_totals(&traffic.live, traffic.log, 0, 0, &text);
    assert_holds(text.data, "\"unnamed_refused\":14");
    assert_string_equal(tally->rows[0]->host, "late.deepseek.com");

    add_deepseek_lookups(tally, HOSTS);
    for (size_t i = 0; i < EVENTS; i++)
        events[choose(&traffic.seed, COUNT_OF(events))](&traffic);
    BEST_EFFORT(log_settle(traffic.log, 0));
    assert_live(&traffic);
    assert_in_range(tally->by_key.count, 0, (OUTCOMES + 1) * TALLY_ROW_LIMIT + 20);
    summary_add_tally(&text, tally, path);
    assert_holds(text.data,
                 "at least 20,000 hosts allowed, at least 40,000 refused, at least 40,000 trapped\n"
                 "  allowed  (other hosts) (");

    /* A report reads on from the same tally. */
    struct report report = {.tally = *tally};
    *tally = (struct tally){0};
    assert_true(report_read(&report, NULL, NULL));
    report_add_markdown(&text, &report);
    assert_holds(text.data, " attempts came after more hosts than a report can list.");
    assert_holds(text.data, "allowed, to at least 20,000 hosts");
    assert_holds(strstr(text.data, "### Stopped attempts to reach DeepSeek"), "|\n| `(other hosts)` |");
    report_free(&report);
    text_free(&text);
    log_observe(traffic.log, NULL, NULL);
    assert_true(log_finish(traffic.log, NULL));
    overview_free(&traffic.live);
}

static void a_lookup_of_a_trapped_name_is_one_attempt_whatever_its_labels(void **state)
{
    char path[256];
    struct log *log = open_log(path);
    struct log_verdict own = {.verdict = VERDICT_TRAP, .host = "own.example", .reason = REASON_TRAPPED};
    struct tally tally = {0};

    for (int i = 0; i < 2; i++)
        assert_true(log_lookup(log, &(struct log_verdict){.host = "no host!.deepseek.com"})
                    && log_lookup(log, &own)
                    && log_lookup(log, &(struct log_verdict){.host = "notdeepseek.com"}));
    assert_true(log_finish(log, NULL) && tally_read(&tally, path, NULL));
    assert_figures(&tally.figures, &(struct tally_figures){.deepseek = 1, .trapped = 1});
    assert_int_equal(tally.totals[OUTCOME_LOOKED_UP].attempts, 6);
    tally_free(&tally);
}

static void what_a_full_disk_refuses_is_counted_at_once_and_written_when_there_is_room(void **state)
{
    char path[256];
    struct traffic traffic = {open_log(path), .expected = {.deepseek = 1, .refused = 36}};
    struct tally tally = {0};
    struct rlimit usual;
    size_t written = 0;

    log_observe(traffic.log, feed, &traffic.live);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max});
    for (uint64_t id = 1; id <= 36; id++) {
        struct log_verdict refusal = verdict_on(id, VERDICT_DENY, "a.example", REASON_LOG_FAILED);

        written += log_host(traffic.log, id, VERDICT_ALLOW, "a.example") + log_connect(traffic.log, &refusal)
            + log_request(traffic.log, &refusal, &(struct log_request){"GET", "/"});
    }
    written += log_connect(traffic.log,
                           &(struct log_verdict){37, VERDICT_TRAP, "deepseek.com", 443, REASON_DEEPSEEK});
    setrlimit(RLIMIT_FSIZE, &usual);
    clearerr(stderr);

    assert_int_equal(written, 0);
    assert_live(&traffic);
    assert_true(log_rotate(traffic.log, NULL));
    assert_live(&traffic);
    assert_true(log_finish(traffic.log, NULL) && tally_read(&tally, path, NULL));
    assert_figures(&tally.figures, &traffic.expected);
    tally_free(&tally);
    overview_free(&traffic.live);
}

static void a_run_that_cannot_start_its_log_takes_no_number(void **state)
{
    char path[256];

    assert_null(log_open(&places, &(struct log_run){.path = places.home}, NULL));
    assert_true(log_finish(open_log(path), NULL));
    assert_holds(path, "run-000001.jsonl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOG_TEST(every_view_of_random_traffic_gives_the_same_figures),
        LOG_TEST(past_its_limit_of_rows_the_tally_stops_growing_and_still_counts_right),
        LOG_TEST(a_lookup_of_a_trapped_name_is_one_attempt_whatever_its_labels),
        LOG_TEST(what_a_full_disk_refuses_is_counted_at_once_and_written_when_there_is_room),
        LOG_TEST(a_run_that_cannot_start_its_log_takes_no_number),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
