#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/log/store.h"
#include "lib/report/bundle.h"
#include "proxy/cli/command.h"

static const struct format {
    const char *name;
    void (*add)(struct text *out, const struct report *report);
} formats[] = {
    {"text", report_add_text},
    {"json", report_add_json},
    {"markdown", report_add_markdown},
    {"html", report_add_html},
};

enum condition { ON_TRAP, ON_DENY, ON_UNVERIFIED, CONDITIONS };

struct request {
    const struct format *format;
    bool fails_on[CONDITIONS];
    const char *since_text, *bundle;
    int64_t since;
};

static bool read_format(struct request *request, const char *name, struct error *error)
{
    for (request->format = formats; request->format < formats + COUNT_OF(formats); request->format++)
        if (strcmp(request->format->name, name) == 0)
            return true;
    return fail(error, "there is no format \"%s\"; use text, json, markdown or html", name);
}

static bool read_conditions(struct request *request, const char *list, struct error *error)
{
    static const char *const names[CONDITIONS] = {"trap", "deny", "unverified"};
    struct cursor rest = cursor_of(list), name = {0};

    do {
        size_t condition = 0;

        cursor_take_item(&rest, ',', &name);
        while (condition < CONDITIONS && !cursor_equals(name, names[condition]))
            condition++;
        if (condition == CONDITIONS)
            return fail(error, "--fail-on takes trap, deny or unverified, not \"%.*s\"", CURSOR_FORMAT(name));
        request->fails_on[condition] = true;
    } while (rest.size);
    return true;
}

/* A day, or a time as the log or the report spells one. */
static bool read_since(struct request *request, struct error *error)
{
    enum { DAY = sizeof "2027-01-01" - 1, MINUTE = DAY + sizeof "09:30", SECOND = DAY + sizeof "09:30:00" };
    char time[] = "0000-00-00T00:00:00", again[RECORD_TIME_SIZE];
    struct cursor given = cursor_of(request->since_text);

    given.size -= given.size > DAY && cursor_ends_with(given, "Z");
    if (given.size == SECOND + strlen(".123") && given.data[SECOND] == '.')
        given.size = SECOND;
    if (given.size == DAY || given.size == MINUTE || given.size == SECOND)
        memcpy(time, given.data, given.size);
    if (time[DAY] == ' ')
        time[DAY] = 'T';
    return (record_seconds(cursor_of(time), &request->since)
            && cursor_starts_with(cursor_of(record_time(request->since, again)), time))
        || fail(error, "--since takes a date in UTC, such as 2027-01-31 or 2027-01-31T09:30, not \"%s\"",
                request->since_text);
}

static bool read_request(struct request *request, const struct arguments *arguments, struct error *error)
{
    const char *format = arguments_get(arguments, "--json") ? "json" : arguments_get(arguments, "--format");

    request->since_text = arguments_get(arguments, "--since");
    request->bundle = arguments_get(arguments, "--bundle");
    for (size_t i = 0; i < arguments->names.count; i++)
        if (strcmp(arguments->names.items[i], "--fail-on") == 0
            && !read_conditions(request, arguments->values.items[i], error))
            return false;
    if (request->bundle && !request->bundle[0])
        return fail(error, "--bundle needs the name of a new folder");
    return read_format(request, format ? format : "text", error)
        && (!request->since_text || read_since(request, error));
}

static bool gather(struct series *series, const struct request *request, const struct arguments *arguments,
                   const struct places *places, struct error *error)
{
    const struct strings *paths = &arguments->operands;
    bool wants_all = request->since_text || request->bundle || arguments_get(arguments, "--all");

    for (size_t i = 0; i < paths->count; i++)
        if (!series_add_run(series, paths->items[i], NULL, error))
            return false;
    if (!paths->count && !(wants_all ? series_add_project : series_add_newest)(series, places, error))
        return false;
    if (request->since_text)
        series_keep_since(series, request->since);
    return series->count || fail(error, "no log reaches %s; try an earlier date", request->since_text);
}

/* Where --key names the public half of this machine's key, a bundle needs the other half too. */
static bool read_key(const struct request *request, const char *path, const struct places *places,
                     struct signer **signer, struct error *error)
{
    struct signer *own = NULL;

    if (!store_read_signer(places, path, signer, error))
        return false;
    if (request->bundle && path && store_read_signer(places, NULL, &own, NULL) && own
        && strcmp(signer_fingerprint(own), signer_fingerprint(*signer)) == 0) {
        signer_free(*signer);
        *signer = own;
    } else {
        signer_free(own);
    }
    return true;
}

static void tell_bundle(const char *folder, const struct report *report, const struct signer *signer)
{
    if (series_integrity(&report->series) != INTEGRITY_SEALED)
        tell_user(
            "the bundle is in %s, but will fail its check: the report names the logs that do not verify",
            folder);
    else
        tell_user("the bundle is in %s; its README.txt says how to check it\n"
                  "  give the client this fingerprint of your key, by another route than the bundle:\n  %s",
                  folder, signer_fingerprint(signer));
}

static bool make_report(struct report *report, const struct request *request, struct signer *signer,
                        struct error *error)
{
    if (!(request->bundle ? bundle_write(request->bundle, report, signer, error)
                          : report_read(report, signer, error)))
        return false;
    return report->tally.records
        || fail(error, "%s holds no record; a log is JSON Lines, in UTF-8", report->series.files[0]->path);
}

static bool holds(const struct report *report, const struct request *request)
{
    const struct tally_total *totals = report->tally.totals;
    bool has_traps = totals[OUTCOME_TRAPPED].attempts > 0;
    const bool is_met[CONDITIONS] = {
        [ON_TRAP] = has_traps,
        [ON_DENY] = has_traps || totals[OUTCOME_REFUSED].attempts || totals[OUTCOME_DIRECT].attempts,
        [ON_UNVERIFIED] = series_integrity(&report->series) != INTEGRITY_SEALED || report->series.gaps.count,
    };

    for (size_t i = 0; i < CONDITIONS; i++)
        if (request->fails_on[i] && is_met[i])
            return false;
    return true;
}

static bool print_report(const struct report *report, const struct request *request,
                         const struct signer *signer, struct error *error)
{
    struct text out = {0};

    request->format->add(&out, report);

    bool printed =
        file_write_all(STDOUT_FILENO, text_cursor(&out)) || fail_errno(error, "cannot write the report");
    text_free(&out);
    if (request->bundle)
        tell_bundle(request->bundle, report, signer);
    return printed;
}

static int run(const struct arguments *arguments, const struct places *places)
{
    struct request request = {0};
    struct report report = {0};
    struct signer *signer = NULL;
    struct error error;
    int status;

    if (read_request(&request, arguments, &error)
        && read_key(&request, arguments_get(arguments, "--key"), places, &signer, &error)
        && gather(&report.series, &request, arguments, places, &error)
        && make_report(&report, &request, signer, &error) && print_report(&report, &request, signer, &error))
        status = holds(&report, &request) ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
    else
        status = exit_with(&error);
    report_free(&report);
    signer_free(signer);
    return status;
}

static const struct option_spec options[] = {
    {"--since", "DATE", "cover every run from this day or time on, in UTC"},
    {"--all", NULL, "cover every run"},
    {"--format", "FORMAT", "text (the default), json, markdown or html"},
    {"--fail-on", "WHAT", "exit with 1 on any of: trap, deny (which includes trap), unverified",
     .repeats = true},
    {"--bundle", "DIR", "also write a signed folder to hand over, with the logs; implies --all"},
    OPTION_PUBLIC_KEY,
    OPTION_JSON,
    OPTION_PROJECT,
    {0},
};

const struct command report_command = {
    "report", "[LOG...]", 0, SIZE_MAX, "Verify logs and sum them up; by default the newest", options, run,
};
