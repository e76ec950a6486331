#include "launcher/checks/selftest/results.h"
#include "launcher/cli/action.h"

static int probe_box(const struct arguments *arguments, const struct run_paths *paths,
                     struct run_request *request)
{
    struct selftest selftest = {0};
    struct text results = {0};
    struct error error;
    bool ran = selftest_run(&selftest, paths, request, &error);
    int status = !ran                             ? exit_with(&error)
        : selftest_count(&selftest, CHECK_FAILED) ? EXIT_DOES_NOT_HOLD
                                                  : EXIT_HOLDS;

    if (ran)
        (arguments_get(arguments, "--json") ? selftest_add_json : selftest_add_table)(&results, &selftest);
    fputs(text_string(&results), stdout);
    text_free(&results);
    selftest_free(&selftest);
    return status;
}

int action_selftest(const struct arguments *arguments)
{
    return action_with_request(arguments, false, probe_box);
}
