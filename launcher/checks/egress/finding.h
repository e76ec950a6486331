/* Holds a finished run to what its test asserts. */
#pragma once

#include "launcher/checks/egress/suite.h"
#include "launcher/run/run.h"

/* The test has passed if there are no `reasons`. All text is safe for a terminal. */
struct finding {
    struct strings reasons; /* each a phrase that starts in lower case */
    struct text records;    /* those behind the reasons, as a table; or empty */
    struct strings hosts;   /* the `only` list that permits every named attempt, sorted */
    bool is_partial;        /* the command was cut short, or the log may lack an attempt or its name */
    bool sees_proxy_only;   /* the log is from macOS, where only the proxy learns a host */
};

/* A log that cannot be read whole is one more reason. */
void finding_make(struct finding *finding, const struct egress_test *test, const struct policy *policy,
                  const struct run_result *result);
void finding_free(struct finding *finding);
