/* How a run ended. */
#pragma once

#include "lib/base/text.h"

struct run_result {
    int status; /* the command's; 128 + `signal` if one ended it */
    int signal;
    bool timed_out;
    int interruption; /* a signal to end that the launcher itself got, and passed on; or 0 */
    char *log;        /* NULL if the proxy never started */
    struct text output, errors;
};

void run_result_free(struct run_result *result);
