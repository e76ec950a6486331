/* Judges what dsh brings to the broker: its commands, and these messages from the plugin permissions.mjs.
 * Each gets a `reply` if all is well, or else a `refused`.
 *
 *   tool   may this tool run?
 *   line   may this shell line run? It is about to come as a command
 *   path   what do the rules say about reading it? The reply holds one of `permission_names`
 *   use    may a file tool change it, or search through it?
 *
 * A line is asked about ahead so that the wait does not eat its time limit. Its approval goes to one command
 * with the same words and folder that needs no other rights, so a lie in a message gains nothing. A line that
 * `is_typed` into a running shell can be granted nothing. */
#pragma once

#include <sys/queue.h>

#include "launcher/approvals/approvals.h"
#include "launcher/broker/authorizer.h"
#include "launcher/broker/reader.h"
#include "launcher/reader/readers.h"

enum { CLEARED_LINE_LIMIT = 64, CLEARED_LINE_MS = 60 * 1000 };

/* Begin with the zero value. */
struct approval_requests {
    struct approvals approvals;
    struct rights missing; /* the rules that no mount enforces in dsh's box */
    struct rules_task task;
    struct readers readers;
    struct event_base *loop;
    int proxy_channel, channel; /* the second is for questions */
    struct event *readable;
    uint64_t last_id;
    LIST_HEAD(, approval_request) list; /* newest first */
};

/* All but `match_folder`, `on_matches` and `on_run`. Its owner is `requests`. */
struct authorizer approval_requests_authorizer(struct approval_requests *requests);
/* After that, for a command that is the whole run: has it read, waits for any answer, and sets its rights. */
MUST_CHECK bool approval_requests_await(struct approval_requests *requests, const struct strings *words,
                                        int proxy_channel, struct rights *rights, struct error *error);
