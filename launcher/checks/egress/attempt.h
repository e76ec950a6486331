/* The hosts that a log record shows a command to have attempted. Unlike in a report, a later verdict on a
 * connection does not replace an earlier one: every name that was tried counts. */
#pragma once

#include "launcher/checks/egress/suite.h"
#include "lib/log/record.h"

enum { ATTEMPTS_IN_A_RECORD = 2 };

struct attempt {
    /* One host. For a lookup of what is no valid host name, the subdomains of the domain that it lies in.
     * Where the log has no name, all hosts. The port is 0 for a lookup. */
    struct pattern target;
    struct pattern alias; /* the trapped name that it led to; else the same as `target` */
    bool is_trapped; /* or would be, had it come to the proxy; or may be, under a name that a flood hid */
};

/* Returns how many it stored. */
size_t attempts_in(const struct record *record, const struct policy *policy,
                   struct attempt attempts[ATTEMPTS_IN_A_RECORD]);

bool attempt_is_nameless(const struct attempt *attempt);
/* Whether the entry of a `must` or `never` list is about this attempt. */
bool attempt_is_to(const struct attempt *attempt, const struct pattern *entry);
/* Whether the entry of an `only` list permits it. One with a port also permits the lookup of its host. */
bool attempt_is_permitted_by(const struct attempt *attempt, const struct pattern *entry);
