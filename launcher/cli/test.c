#include "launcher/checks/egress/results.h"
#include "launcher/checks/egress/wording.h"
#include "launcher/cli/action.h"
#include "launcher/guest/init.h"
#include "launcher/os/signals.h"
#include "launcher/paths/choose.h"

/* Why the tests that are left cannot be taken. The zero value is no reason. */
struct stop {
    int status, signal;
};

/* Whether the run got far enough to see to --junit and --summary. */
static bool has_results;

static void print(struct text *text)
{
    fputs(text_string(text), stdout);
    fflush(stdout);
    text_free(text);
}

/* Every test gets a result, so that one which never ran is a failure and not an absence. */
static void take(struct test_runner *runner, const struct egress_test *test, struct test_result *result,
                 struct stop *stop)
{
    struct error error;

    *result = (struct test_result){0};
    if (stop->status) {
        strings_add(&result->finding.reasons, "was not run");
    } else if (!test_runner_run(runner, test, result, &error)) {
        struct text cause = {0};

        tell_user("%s", error.text);
        text_add_printable(&cause, cursor_of(error.text));
        strings_printf(&result->finding.reasons, "could not be run: %s", text_string(&cause));
        text_free(&cause);
        /* A command that the permissions refuse fails its own test only. */
        stop->status = result->run.status == EXIT_CANNOT_RUN ? 0 : result->run.status;
    } else if (result->run.interruption) {
        *stop = (struct stop){EXIT_DOES_NOT_HOLD, result->run.interruption};
    }
}

static struct results results_for(const struct test_runner *runner, const struct arguments *arguments)
{
    return (struct results){runner, arguments_get(arguments, "--test"), arguments_get(arguments, "--junit"),
                            arguments_get(arguments, "--summary")};
}

/* So that no earlier pass is taken for this run's. */
static void leave_error(const struct test_runner *runner, const struct arguments *arguments,
                        const char *cause)
{
    struct results results = results_for(runner, arguments);
    struct error error;

    if (!results_write_error(&results, cause, &error))
        tell_user("%s", error.text);
    results_free(&results);
}

static int check_all(struct test_runner *runner, const struct arguments *arguments, struct stop *stop)
{
    struct results results = results_for(runner, arguments);
    struct error error;

    if (!results_begin(&results, &error))
        return exit_with(&error);
    for (size_t i = 0; i < runner->suite.count; i++) {
        const struct egress_test *test = &runner->suite.tests[i];
        struct test_result result;
        struct text entry = {0};

        take(runner, test, &result, stop);
        egress_add_entry(&entry, test, &result);
        print(&entry);
        results_add(&results, test, &result);
        test_result_free(&result);
    }

    size_t failed = checks_count(&results.checks, CHECK_FAILED);
    printf("\n%s%zu passed, %zu failed\n", results.sees_proxy_only ? UNSEEN_ON_MACOS "\n" : "",
           results.checks.count - failed, failed);
    fflush(stdout);

    int status = !results_write(&results, &error) ? exit_with(&error)
        : failed                                  ? EXIT_DOES_NOT_HOLD
                                                  : EXIT_HOLDS;
    results_free(&results);
    return status;
}

static int record_all(struct test_runner *runner, struct stop *stop)
{
    bool is_partial = false, sees_proxy_only = false;

    puts("tests:");
    for (size_t i = 0; i < runner->suite.count && !stop->status; i++) {
        struct egress_test test = runner->suite.tests[i];
        struct test_result result;
        struct text entry = {0};

        if (!test.command)
            continue;
        test.only = (struct host_list){true, &(struct pattern){REACH_ALL}, 1};
        take(runner, &test, &result, stop);
        if (!stop->status)
            egress_add_recording(&entry, &test, &result.finding);
        print(&entry);
        is_partial |= result.finding.is_partial;
        sees_proxy_only |= result.finding.sees_proxy_only;
        test_result_free(&result);
    }
    if (sees_proxy_only)
        puts("# " UNSEEN_ON_MACOS);
    return is_partial ? EXIT_DOES_NOT_HOLD : EXIT_HOLDS;
}

static int take_tests(const struct arguments *arguments, const struct run_paths *paths,
                      struct run_request *request)
{
    bool records = arguments_get(arguments, "--record");
    struct stop stop = {0};
    struct test_runner runner;
    struct error error;
    bool is_open =
        test_runner_open(&runner, arguments_get(arguments, "--test"), records, paths, request, &error);
    int status = !is_open ? exit_with(&error)
        : records         ? record_all(&runner, &stop)
                          : check_all(&runner, arguments, &stop);

    has_results = true;
    if (!is_open)
        leave_error(&runner, arguments, error.text);
    test_runner_close(&runner);
    if (stop.signal)
        signals_die_of(stop.signal);
    return stop.status ? stop.status : status;
}

static int take_tests_with_choices(const struct arguments *arguments, const struct run_paths *paths,
                                   const struct choices *choices, struct run_request *request)
{
    return take_tests(arguments, paths, request);
}

/* For a mistake in an option or in the user's settings, which has been told already. */
static void leave_early_error(const struct arguments *arguments)
{
    struct paths_choice choice = {.project = arguments_get(arguments, "--project"),
                                  .workspace = arguments_get(arguments, "--workspace"),
                                  .works_here = true};
    struct run_paths paths;

    if (run_paths_choose(&paths, &choice, NULL))
        leave_error(
            &(struct test_runner){.paths = &paths, .allowlist = arguments_get(arguments, "--allowlist")},
            arguments, "an option or a setting has a mistake; the output of dsh-airlock names it");
    run_paths_free(&paths);
}

int action_test(const struct arguments *arguments)
{
    if (arguments_get(arguments, "--record")
        && (arguments_get(arguments, "--junit") || arguments_get(arguments, "--summary"))) {
        tell_user("--record has no results to write; leave out --junit and --summary");
        return EXIT_BAD_INPUT;
    }
    /* The saved model and search add no rules, so that a file gives the same result here as in CI. */
    int status = arguments_get(arguments, "--model") || arguments_get(arguments, "--search")
        ? action_with_choices(arguments, true, take_tests_with_choices)
        : action_with_request(arguments, true, take_tests);

    if (!has_results && (arguments_get(arguments, "--junit") || arguments_get(arguments, "--summary")))
        leave_early_error(arguments);
    return status;
}
