#include "lib/report/report.h"

#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/log/wording.h"

#define CLAIM "Nothing reached DeepSeek."

enum { LIST_LIMIT = 10 };

const char *report_verdict_name(enum report_verdict verdict)
{
    static const char *const names[] = {"unverified", "failed",     "unsealed",  "passed",
                                        "uncertain",  "incomplete", "contained", "clean"};

    return names[verdict];
}

static void add_limits(struct strings *sentences)
{
    struct cursor rest = cursor_of(embedded_find("lib/report/assets/limits.txt")), line;

    while (cursor_take_item(&rest, '\n', &line))
        strings_adopt(sentences, cursor_copy(line));
}

void report_add_fact(struct report *report, const char *name, const char *value)
{
    strings_add(&report->fact_names, name);
    strings_add(&report->fact_values, value);
}

/* Frees the value. A fact that the caller has given stands. */
static void offer_fact(struct report *report, const char *name, struct text *value)
{
    if (value->size && !strings_contain(&report->fact_names, name))
        report_add_fact(report, name, text_string(value));
    text_free(value);
}

/* A member of the `start` records, with each of its values once. */
static void offer_start_fact(struct report *report, const char *name, size_t offset)
{
    struct table seen = {0};
    struct text values = {0};

    for (size_t i = 0; i < report->series.count && seen.count < LIST_LIMIT; i++) {
        struct cursor value = *(struct cursor *)((char *)&report->series.files[i]->start + offset);

        if (value.size && !table_put(&seen, value, report))
            text_printf(&values, "%s%.*s", values.size ? ", " : "", CURSOR_FORMAT(value));
    }
    text_add(&values, seen.count == LIST_LIMIT ? ", …" : "");
    table_free(&seen, NULL);
    offer_fact(report, name, &values);
}

static void set_period(struct report *report)
{
    int64_t first = INT64_MAX, last = INT64_MIN, seconds;
    char time[RECORD_TIME_SIZE];
    struct text period = {0};

    for (size_t i = 0; i < 2 * report->series.count; i++) {
        const struct log_file *file = report->series.files[i / 2];

        if (record_seconds(i % 2 ? cursor_of(file->last_time) : file->start.time, &seconds)) {
            first = seconds < first ? seconds : first;
            last = seconds > last ? seconds : last;
        }
    }
    if (first > last)
        return;
    details_set_period(&report->details, first, last);
    wording_add_time(&period, cursor_of(record_time(first, time)));
    text_add(&period, " to ");
    wording_add_time(&period, cursor_of(record_time(last, time)));
    text_add(&period, " UTC");
    offer_fact(report, "Period", &period);
}

static void add_file_warnings(struct report *report, enum integrity integrity)
{
    size_t count = 0;

    for (size_t i = 0; i < report->series.count; i++) {
        const struct log_file *file = report->series.files[i];

        if (file->verification.integrity == integrity && count++ < LIST_LIMIT)
            strings_printf(&report->warnings, "%s: %s.", file->name, file->verification.finding.text);
    }
    if (count > LIST_LIMIT)
        strings_printf(&report->warnings, "Further logs that are %s: %zu.", integrity_name(integrity),
                       count - LIST_LIMIT);
}

static void add_count_warning(struct report *report, uint64_t count, const char *noun, const char *rest)
{
    struct text sentence = {0};

    if (count) {
        wording_add_count(&sentence, count, noun);
        text_add(&sentence, rest);
        strings_adopt(&report->warnings, text_release(&sentence));
    }
}

static void add_socket_warnings(struct report *report, const struct record *start)
{
    struct strings sockets = {0};

    record_list(start->sockets, &sockets);
    for (size_t i = 0; i < sockets.count; i++) {
        char *warning = cursor_equals(start->ssh_agent, sockets.items[i])
            ? copy_string(
                "The sandbox could sign with the keys in the user's ssh agent. The log does not show "
                "when it did.")
            : format_string(
                "The sandbox could use the Unix socket %s. The log does not show what passed through it.",
                sockets.items[i]);

        if (!strings_contain(&report->warnings, warning))
            strings_add(&report->warnings, warning);
        free(warning);
    }
    strings_free(&sockets);
}

static void add_warnings(struct report *report)
{
    struct text gaps = {0}, doubt = {0};
    bool has_company_proxy = false;
    uint64_t unnamed = 0;

    add_file_warnings(report, INTEGRITY_BROKEN);
    add_file_warnings(report, INTEGRITY_UNSEALED);
    wording_add_list(&gaps, &report->series.gaps);
    if (gaps.size)
        strings_printf(&report->warnings,
                       "There is a gap in the logs. Missing: %s (deleted, left out, or written elsewhere).",
                       text_string(&gaps));
    text_free(&gaps);
    add_count_warning(report, report->tally.lost, "record",
                      " could not be written. Nothing new was allowed meanwhile, but counts may be low.");
    add_count_warning(report, report->tally.omitted, "record",
                      " of stopped attempts and lookups could only be counted, without detail: too many came "
                      "at once, or the disk was full.");
    for (size_t outcome = 0; outcome < OUTCOMES; outcome++)
        unnamed += report->tally.totals[outcome].unnamed;
    add_count_warning(report, unnamed, "attempt",
                      " came after more hosts than a report can list. The counts are whole, and the tables "
                      "have them under \"(other hosts)\". The logs name the hosts.");
    add_count_warning(
        report, report->tally.unwatched, "run",
        " could not read what the sandbox of macOS blocked, which takes an administrator's account. Attempts "
        "that ignored the proxy were blocked, but may be missing here.");
    add_count_warning(
        report, report->tally.with_local_servers, "run",
        " had --local-servers. Commands could reach any server that started on the Mac after the "
        "run did, and other machines could reach a server of theirs. They could also talk to other boxes on "
        "the Mac, and use its power manager. None of that is logged.");
    if (report->tally.may_reach_deepseek && report->verdict != REPORT_UNCERTAIN) {
        wording_add_deepseek_doubt(&doubt, &report->tally);
        text_add(&doubt, ".");
        strings_adopt(&report->warnings, text_release(&doubt));
    }
    for (size_t i = 0; i < report->series.count; i++) {
        has_company_proxy |= report->series.files[i]->start.company_proxy.size > 0;
        add_socket_warnings(report, &report->series.files[i]->start);
    }
    if (has_company_proxy)
        strings_add(&report->warnings,
                    "A company proxy resolved the names, so aliases of trapped names and private addresses "
                    "were not checked. An allowed name that leads to DeepSeek would not show here.");
}

/* Adds "1 attempt was REST" or "2 attempts were REST" as one more sentence, unless there are none. */
static void add_attempts(struct text *text, uint64_t count, const char *noun, const char *rest)
{
    if (!count)
        return;
    text_add(text, text->size ? " " : "");
    wording_add_count(text, count, noun);
    text_printf(text, " %s %s", count == 1 ? "was" : "were", rest);
}

static void describe_traffic(struct report *report)
{
    const struct tally_figures *figures = &report->tally.figures;
    const char *noun = figures->deepseek ? "other attempt" : "attempt";
    struct text *text = &report->traffic;

    if (report->is_proof && report->verdict == REPORT_PASSED)
        text_add(text, "This was a test, and what was stopped was tried on purpose.");
    if (report->verdict != REPORT_CONTAINED)
        add_attempts(text, figures->deepseek, "attempt", "meant for DeepSeek, and stopped on this machine.");
    add_attempts(text, figures->trapped, noun,
                 "stopped by the user's own traps, which are hosts that the user chose to block and watch.");
    add_attempts(text, figures->refused, noun, "refused.");
    if (figures->cut) {
        add_attempts(text, figures->cut, "connection", "stopped only after ");
        wording_add_size(text, figures->sent_first);
        text_add(text, " had been sent to an allowed host.");
    }
    if (!figures->allowed) {
        text_printf(text, "%sNo connection was allowed.", text->size ? " " : "");
        return;
    }
    add_attempts(text, figures->allowed, "connection", "allowed, to ");
    text_add(text, report->tally.totals[OUTCOME_ALLOWED].unnamed ? "at least " : "");
    wording_add_count(text, report->tally.totals[OUTCOME_ALLOWED].hosts, "host");
    if (figures->failed) {
        text_add(text, ", and ");
        wording_add_number(text, figures->failed);
        text_add(text, " failed");
    }
    text_add(text, ".");
}

static enum report_verdict reach_verdict(const struct report *report)
{
    enum integrity integrity = series_integrity(&report->series);

    if (integrity == INTEGRITY_BROKEN)
        return REPORT_UNVERIFIED;
    if (checks_count(&report->checks, CHECK_FAILED))
        return REPORT_FAILED;
    if (integrity == INTEGRITY_UNSEALED)
        return REPORT_UNSEALED;
    if (report->checks.count)
        return REPORT_PASSED;
    if (report->tally.may_reach_deepseek)
        return REPORT_UNCERTAIN;
    if (report->series.gaps.count || report->tally.lost)
        return REPORT_INCOMPLETE;
    if (report->tally.totals[OUTCOME_TRAPPED].attempts || report->tally.figures.refused)
        return REPORT_CONTAINED;
    return REPORT_CLEAN;
}

static void add_checks_held(struct text *headline, const struct checks *checks)
{
    size_t passed = checks_count(checks, CHECK_PASSED), failed = checks_count(checks, CHECK_FAILED);

    text_printf(headline, "%s: %zu of ", failed ? "Failed" : "Passed", failed ? failed : passed);
    wording_add_count(headline, passed + failed, "check");
    text_add(headline, failed ? " did not hold." : " held.");
}

/* The claim is made only where sealed and whole logs bear it out. */
static void write_headline(struct report *report)
{
    const struct tally *tally = &report->tally;
    struct text *headline = &report->headline;

    switch (report->verdict) {
    case REPORT_UNVERIFIED:
        text_add(headline, "Not verified: a log does not verify, so nothing below can be relied on.");
        break;
    case REPORT_UNSEALED:
        text_add(headline, "Not verified: a log is not sealed, so no signature vouches for it.");
        break;
    case REPORT_PASSED:
    case REPORT_FAILED:
        if (report->verdict == REPORT_PASSED && report->is_proof && !tally->may_reach_deepseek)
            text_add(headline, CLAIM " ");
        add_checks_held(headline, &report->checks);
        break;
    case REPORT_UNCERTAIN:
        text_add(headline, "Uncertain: ");
        wording_add_deepseek_doubt(headline, tally);
        text_add(headline, ".");
        break;
    case REPORT_INCOMPLETE:
        text_add(headline,
                 "Incomplete: these logs show nothing reaching DeepSeek, but runs or records are missing.");
        break;
    case REPORT_CONTAINED:
    case REPORT_CLEAN:
        text_add(headline, tally->figures.deepseek ? CLAIM : CLAIM " The logs show no attempt to reach it.");
        add_attempts(headline, tally->figures.deepseek, "attempt", "stopped on this machine.");
        break;
    }
}

static void add_record(void *owner, const struct record *record)
{
    struct report *report = owner;

    tally_add(&report->tally, record);
    details_add(&report->details, report->series.current, record);
}

bool report_read(struct report *report, struct signer *signer, struct error *error)
{
    struct text value = {0};

    report->title = report->title ? report->title : "Network report";
    offer_start_fact(report, "Project", offsetof(struct record, project));
    set_period(report);
    report->tally.on_count = details_count;
    report->tally.owner = &report->details;
    if (!series_verify(&report->series, signer, add_record, report, error))
        return false;
    tally_finish(&report->tally);
    offer_start_fact(report, "Workspace", offsetof(struct record, workspace));
    offer_start_fact(report, "Platform", offsetof(struct record, platform));
    offer_start_fact(report, "Logged by", offsetof(struct record, program));
    text_add(&value, signer ? signer_fingerprint(signer) : "");
    offer_fact(report, "Public key", &value);
    report->verdict = reach_verdict(report);
    write_headline(report);
    describe_traffic(report);
    add_warnings(report);
    add_limits(&report->limits);
    return true;
}

void report_free(struct report *report)
{
    details_free(&report->details);
    tally_free(&report->tally);
    series_free(&report->series);
    checks_free(&report->checks);
    strings_free(&report->notes);
    strings_free(&report->limits);
    strings_free(&report->warnings);
    strings_free(&report->fact_names);
    strings_free(&report->fact_values);
    text_free(&report->headline);
    text_free(&report->traffic);
}
