#include "launcher/checks/egress/finding.h"

#include <string.h>

#include "launcher/checks/egress/attempt.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/log/reader.h"
#include "lib/log/wording.h"

/* Every host is named, and the first few also have their records shown. */
enum { NAMES_SHOWN = 5, RECORDS_SHOWN = 4 };
enum { SHELL_FOUND_NO_PROGRAM = 127 };

enum violation { VIOLATION_NEVER, VIOLATION_TRAP, VIOLATION_ONLY, VIOLATION_NAMELESS, OFFENCES };

static const struct {
    const char *before, *after;
} phrases[OFFENCES] = {
    [VIOLATION_NEVER] = {"attempted ", ", which \"never\" forbids"},
    [VIOLATION_TRAP] = {"attempted the trapped ", ", which \"must\" does not list"},
    [VIOLATION_ONLY] = {"attempted ", ", which \"only\" does not list"},
    [VIOLATION_NAMELESS] = {"attempted an ", " host, which could be any"},
};

struct offenders {
    struct table all; /* by name; the value points into `shown`, or is `others` */
    struct text names;
    unsigned shown[NAMES_SHOWN]; /* how many records each has had */
    unsigned others;
};

struct reading {
    const struct egress_test *test;
    const struct policy *policy;
    struct finding *finding;
    struct offenders offenders[OFFENCES];
    struct table hosts;
    bool *met; /* for each entry of `must` */
    uint64_t lost, records_left_out;
    bool is_sealed;
};

static bool any_entry(const struct host_list *list, const struct attempt *attempt,
                      bool (*fits)(const struct attempt *, const struct pattern *))
{
    for (size_t i = 0; i < list->count; i++)
        if (fits(attempt, &list->items[i]))
            return true;
    return false;
}

static bool is_listed_with_another_port(const struct host_list *only, struct attempt attempt)
{
    attempt.target.port = 0;
    return any_entry(only, &attempt, attempt_is_permitted_by);
}

/* The gravest, or OFFENCES for none. */
static enum violation violation_of(const struct egress_test *test, const struct attempt *attempt)
{
    bool is_permitted = !test->only.is_given || any_entry(&test->only, attempt, attempt_is_permitted_by);
    /* A `must` with a port expects the trap there, and the lookup that comes first. */
    bool is_expected = any_entry(&test->must, attempt, attempt_is_to)
        || any_entry(&test->must, attempt, attempt_is_permitted_by);

    if (attempt_is_nameless(attempt))
        return test->only.is_given || test->never.count || attempt->is_trapped ? VIOLATION_NAMELESS
                                                                               : OFFENCES;
    if (any_entry(&test->never, attempt, attempt_is_to))
        return VIOLATION_NEVER;
    if (attempt->is_trapped && !is_expected)
        return VIOLATION_TRAP;
    return is_permitted ? OFFENCES : VIOLATION_ONLY;
}

/* Returns whether its record is to be shown. */
static bool add_violator(struct offenders *offenders, const char *name)
{
    unsigned *shown = table_get(&offenders->all, cursor_of(name));

    if (!shown) {
        shown =
            offenders->all.count < NAMES_SHOWN ? &offenders->shown[offenders->all.count] : &offenders->others;
        table_put(&offenders->all, cursor_of(name), shown);
        text_printf(&offenders->names, "%s%s", offenders->names.size ? ", " : "", name);
    }
    if (shown == &offenders->others || *shown == RECORDS_SHOWN)
        return false;
    return ++*shown;
}

static void note_attempt(struct reading *reading, const struct attempt *attempt, const char *name)
{
    const struct host_list *must = &reading->test->must;

    for (size_t i = 0; i < must->count; i++)
        reading->met[i] |= attempt_is_to(attempt, &must->items[i]);
    if (attempt_is_nameless(attempt))
        reading->finding->is_partial = true;
    else if (!table_put(&reading->hosts, cursor_of(name), reading))
        strings_add(&reading->finding->hosts, name);
}

static void read_record(void *owner, const struct record *record)
{
    struct reading *reading = owner;
    struct text *records = &reading->finding->records;
    struct attempt attempts[ATTEMPTS_IN_A_RECORD];
    size_t count = attempts_in(record, reading->policy, attempts);
    bool offends = false, is_shown = false;

    reading->lost += record->lost;
    reading->is_sealed = record->event == EVENT_STOP && !record->next.size;
    reading->finding->sees_proxy_only |= cursor_equals(record->platform, "macos");
    for (const struct attempt *attempt = attempts; attempt < attempts + count; attempt++) {
        enum violation violation = violation_of(reading->test, attempt);
        char name[PATTERN_TEXT_SIZE] = "unnamed";

        if (!attempt_is_nameless(attempt))
            pattern_format(&(struct pattern){attempt->target.reach, attempt->target.host}, name);
        note_attempt(reading, attempt, name);
        if (violation == VIOLATION_ONLY && is_listed_with_another_port(&reading->test->only, *attempt))
            pattern_format(&attempt->target, name);
        offends |= violation != OFFENCES;
        is_shown |= violation != OFFENCES && add_violator(&reading->offenders[violation], name);
    }
    if (is_shown && !records->size)
        wording_add_heading(records);
    if (is_shown)
        wording_add_row(records, record);
    reading->records_left_out += offends && !is_shown;
}

static void give_offences(struct reading *reading)
{
    struct finding *finding = reading->finding;

    for (enum violation violation = 0; violation < OFFENCES; violation++) {
        struct offenders *offenders = &reading->offenders[violation];

        if (offenders->all.count)
            strings_printf(&finding->reasons, "%s%s%s", phrases[violation].before,
                           text_string(&offenders->names), phrases[violation].after);
        table_free(&offenders->all, NULL);
        text_free(&offenders->names);
    }
    if (reading->records_left_out) {
        text_add(&finding->records, "and ");
        wording_add_count(&finding->records, reading->records_left_out, "further record");
        text_add(&finding->records, "\n");
    }
    for (size_t i = 0; i < reading->test->must.count; i++) {
        char name[PATTERN_TEXT_SIZE];

        if (!reading->met[i])
            strings_printf(&finding->reasons, "did not attempt %s, which \"must\" lists",
                           pattern_format(&reading->test->must.items[i], name));
    }
}

static void judge_log(struct finding *finding, const struct egress_test *test, const struct policy *policy,
                      const char *log)
{
    struct reading reading = {test, policy, finding, .met = allocate(test->must.count + 1)};
    struct text cause = {0};
    struct error error;
    bool is_whole = reader_read(log, &(struct reader_hooks){read_record}, &reading, &error)
        && (reading.is_sealed || fail(&error, "it is not sealed"))
        && (!reading.lost || fail(&error, "some records could not be written; free some disk space"));

    give_offences(&reading);
    if (!is_whole) {
        text_add_printable(&cause, cursor_of(error.text));
        strings_printf(&finding->reasons, "the log may lack an attempt: %s", text_string(&cause));
        finding->is_partial = true;
    }
    strings_sort(&finding->hosts);
    table_free(&reading.hosts, NULL);
    text_free(&cause);
    free(reading.met);
}

static void judge_ending(struct finding *finding, const struct egress_test *test,
                         const struct run_result *result)
{
    struct text reason = {0};

    if (result->timed_out) {
        text_add(&reason, "was still running after ");
        wording_add_duration(&reason, test->time_limit_ms);
        text_add(&reason, ", its \"timeout\"");
    } else if (result->interruption) {
        text_add(&reason, "was interrupted");
    } else if (test->status != STATUS_ANY && result->status != test->status) {
        text_printf(&reason, "exited with %d, not %d", result->status, test->status);
        if (result->signal)
            text_printf(&reason, " (%s)", strsignal(result->signal));
        if (result->status == SHELL_FOUND_NO_PROGRAM)
            text_add(&reason, " (if a program lies outside the box, show its folder with --read)");
    }
    finding->is_partial |= result->timed_out || result->interruption;
    if (reason.size)
        strings_adopt(&finding->reasons, text_release(&reason));
}

void finding_make(struct finding *finding, const struct egress_test *test, const struct policy *policy,
                  const struct run_result *result)
{
    *finding = (struct finding){0};
    judge_log(finding, test, policy, result->log);
    judge_ending(finding, test, result);
}

void finding_free(struct finding *finding)
{
    strings_free(&finding->reasons);
    strings_free(&finding->hosts);
    text_free(&finding->records);
}
