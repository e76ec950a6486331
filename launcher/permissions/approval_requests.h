/* Judges what dsh brings to the broker: its commands, and these messages from the plugin permissions.mjs.
 *
 *   {"type":"tool", "name", "arguments"}             gets {"refusal"}, or {} if the tool may run
 *   {"type":"line", "line", "folder", "is_typed"}    the same, for a shell line that is about to come
 *   {"type":"path", "path"}                          gets {"read"}, which is one of `permission_names`
 *   {"type":"use", "path", "is_search"}              gets {"refusal"}, or {} if a tool may change or search
 * it
 *
 * A line is asked about ahead so that the wait does not eat its time limit. What it is granted goes to one
 * command that is the same to the byte, so a lie in a message gains nothing. A line that `is_typed` into a
 * running shell can be granted nothing. */
#pragma once

#include <sys/queue.h>

#include "launcher/broker/authorizer.h"
#include "launcher/permissions/approvals.h"

enum { CLEARED_LINE_LIMIT = 64 };

/* Begin with the zero value. */
struct approval_requests {
    struct approvals approvals;
    struct rights missing; /* the rules that no mount enforces in dsh's box */
    int channel;           /* for questions */
    struct event *readable;
    uint64_t last_id;
    LIST_HEAD(, approval_request) list; /* newest first */
};

/* Given the rights of dsh's box, before that is built. */
void approval_requests_note_missing(struct approval_requests *requests, const struct rights *rights);
/* All but `match_folder`, `on_matches` and `on_run`. Its owner is `requests`. */
struct authorizer approval_requests_authorizer(struct approval_requests *requests);
