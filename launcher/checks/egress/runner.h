/* Takes the tests of one file, each command in a box and with a log of its own. The commands can write the
 * folder that holds the file and its allowlist, so both are read once, before the first of them. */
#pragma once

#include "launcher/checks/egress/finding.h"

struct test_runner {
    struct egress_suite suite;
    const struct run_paths *paths;
    const struct run_request *shared; /* the options of the command line */
    char *real_path;                  /* of the test file */
    const char *allowlist;
    struct text allowlist_content;
    struct policy *policy;
    size_t runs; /* so far */
};

struct test_result {
    struct finding finding;
    struct run_result run; /* zero for a `host` test */
    uint64_t ms;
};

/* Finds all that is wrong with the two files. Close the runner whatever the result. */
MUST_CHECK bool test_runner_open(struct test_runner *runner, const char *path, bool is_draft,
                                 const struct run_paths *paths, const struct run_request *shared,
                                 struct error *error);
/* False if the command could not be run, as for run_in_box(). Free the result either way. */
MUST_CHECK bool test_runner_run(struct test_runner *runner, const struct egress_test *test,
                                struct test_result *result, struct error *error);
void test_runner_close(struct test_runner *runner);

void test_result_free(struct test_result *result);
