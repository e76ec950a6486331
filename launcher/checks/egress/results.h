/* The results of a file's tests, gathered for the files that CI reads. */
#pragma once

#include "launcher/checks/egress/runner.h"
#include "lib/report/report.h"

struct results {
    const struct test_runner *runner;
    const char *file;            /* of the tests */
    const char *junit, *summary; /* the files to write; either may be NULL */

    struct checks checks;
    struct report report; /* for the summary */
    bool sees_proxy_only;
};

/* Empties the files, so that no earlier pass is taken for this one's, and a bad name shows at once. */
MUST_CHECK bool results_begin(const struct results *results, struct error *error);
void results_add(struct results *results, const struct egress_test *test, const struct test_result *result);
MUST_CHECK bool results_write(struct results *results, struct error *error);
/* In place of all three, where no test could be run. The runner need only have its paths. */
MUST_CHECK bool results_write_error(struct results *results, const char *cause, struct error *error);
void results_free(struct results *results);
