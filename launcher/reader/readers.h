/* The readers: all in this folder runs in confined helpers, which launcher/broker/reader.h starts. Nothing
 * that they answer is believed. Each takes a helper's owner and channel. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/permissions/permissions.h"
#include "lib/ipc/message.h"

#define SYNTAX_PROGRAM "shfmt"

/* Parses what dsh's box has sent, and sends it back as our own codec writes it. Ends at the first request
 * that is malformed. It takes no owner. */
void read_requests(void *owner, int channel);

struct rules_task {
    const struct boundary *boundary;
    const struct permissions *permissions;
    const char *parser;           /* shfmt's path; with NULL, shell lines are left unread */
    const struct rights *missing; /* the rules that no mount enforces in dsh's box */
};

/* Answers a `command` with its `needs`, and a file tool's `path` or `use` with a `reply`; or each with an
 * `error` that says why it may not run. It goes by the rules as they were when it started. */
void read_against_rules(void *task, int channel);
