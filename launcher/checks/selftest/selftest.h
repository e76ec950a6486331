/* The self-test: every probe, made in dsh's real box and in that of its commands. */
#pragma once

#include "launcher/checks/selftest/probes.h"
#include "launcher/run/run.h"

/* Stands in for run_in_box(), so that a test can weaken the box. */
typedef bool selftest_runner(const struct run_paths *paths, struct run_request *request,
                             struct run_result *result, struct error *error);

/* The zero value of each member is the usual choice. */
struct selftest {
    const char *home; /* what ~ stands for; NULL for the user's */
    bool keeps_logs;  /* in the user's state folder; else they are thrown away, and no run number is used */
    selftest_runner *run;

    struct probes probes; /* with their results */
    struct strings logs;  /* if they are kept */
};

/* The boxes are those that `like` would get, but for its command and its rules. False if one could not be
 * built. Free the self-test whatever the result. */
MUST_CHECK bool selftest_run(struct selftest *selftest, const struct run_paths *paths,
                             const struct run_request *like, struct error *error);
size_t selftest_count(const struct selftest *selftest, enum check_result result);
void selftest_free(struct selftest *selftest);
