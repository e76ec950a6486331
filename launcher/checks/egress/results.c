#include "launcher/checks/egress/results.h"

#include <string.h>

#include "launcher/checks/egress/result_file.h"
#include "launcher/checks/egress/wording.h"
#include "lib/base/memory.h"
#include "lib/log/store.h"

static bool is_an_input(const struct test_runner *runner, const char *name)
{
    const char *allowlist = runner->allowlist ? runner->allowlist : runner->paths->places.allowlist;
    char *path = path_resolve(name, NULL, NULL), *rules = path_resolve(allowlist, NULL, NULL);
    bool is_input = path
        && ((runner->real_path && path_holds(runner->real_path, path)) || (rules && path_holds(rules, path)));

    free(path);
    free(rules);
    return is_input;
}

static bool begin_file(const struct test_runner *runner, const char *name, struct error *error)
{
    if (name && is_an_input(runner, name))
        return fail(error, "the results would overwrite %s, which the tests read; name another file", name);
    return !name || result_file_write(&runner->paths->boundary, name, cursor_of(""), error);
}

bool results_begin(const struct results *results, struct error *error)
{
    return begin_file(results->runner, results->junit, error)
        && begin_file(results->runner, results->summary, error);
}

void results_add(struct results *results, const struct egress_test *test, const struct test_result *result)
{
    struct text detail = {0};

    egress_add_detail(&detail, test, result);

    struct check check = {NULL, test->name, result->finding.reasons.count ? CHECK_FAILED : CHECK_PASSED,
                          text_string(&detail), result->ms};
    checks_add(&results->checks, check);
    results->sees_proxy_only |= result->finding.sees_proxy_only;

    /* The summary has the reasons alone: the records are in its tables. A log that cannot be read is one. */
    text_resize(&detail, check.result == CHECK_FAILED ? strcspn(check.detail, "\n") : 0);
    if (check.result == CHECK_FAILED) {
        text_add(&detail, "\n");
        egress_add_place(&detail, test);
    }
    check.detail = text_string(&detail);
    checks_add(&results->report.checks, check);
    if (results->summary && result->run.log)
        BEST_EFFORT(series_add_run(&results->report.series, result->run.log, test->name, NULL));
    text_free(&detail);
}

static bool write_junit(const struct results *results, struct error *error)
{
    struct text xml = {0};

    checks_add_junit(&xml, results->file, &results->checks);

    bool is_written =
        result_file_write(&results->runner->paths->boundary, results->junit, text_cursor(&xml), error);
    text_free(&xml);
    return is_written;
}

static bool write_summary(struct results *results, struct error *error)
{
    const struct run_paths *paths = results->runner->paths;
    struct signer *signer = NULL;
    struct text markdown = {0};

    results->report.series.is_selection = true;
    if (results->sees_proxy_only)
        strings_add(&results->report.notes, UNSEEN_ON_MACOS);

    bool is_read = store_read_signer(&paths->places, NULL, &signer, error)
        && report_read(&results->report, signer, error);
    if (is_read)
        report_add_markdown(&markdown, &results->report);

    bool is_written =
        is_read && result_file_write(&paths->boundary, results->summary, text_cursor(&markdown), error);
    signer_free(signer);
    text_free(&markdown);
    return is_written;
}

bool results_write(struct results *results, struct error *error)
{
    return (!results->junit || write_junit(results, error))
        && (!results->summary || write_summary(results, error));
}

/* The allowlist that a broken file names is not known, so whatever may be one is spared. */
static const char *unless_input(const struct test_runner *runner, const char *name)
{
    static const char *const endings[] = {".yaml", ".yml", NULL};

    return name && !cursor_matches_any(cursor_of(name), cursor_ends_with, endings)
            && !is_an_input(runner, name)
        ? name
        : NULL;
}

bool results_write_error(struct results *results, const char *cause, struct error *error)
{
    struct check check = {NULL, "the tests could not start", CHECK_FAILED, cause};

    results->junit = unless_input(results->runner, results->junit);
    results->summary = unless_input(results->runner, results->summary);
    checks_add(&results->checks, check);
    checks_add(&results->report.checks, check);
    return results_write(results, error);
}

void results_free(struct results *results)
{
    checks_free(&results->checks);
    report_free(&results->report);
}
