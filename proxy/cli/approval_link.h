/* The channel on which the launcher puts questions about permissions to the user, in the queue of those about
 * hosts.
 *
 * Each `ask` gets one `answer`, after its record in the log. A `withdraw` that comes after that is ignored.
 *
 * `id` is above 0. `action` ("delete") and `subject` (a path, a program or a tool) are logged, so neither may
 * hold a free argument. `command` is only shown. `always` is the rule that the launcher would write, in
 * words; without it that answer is not offered. The answers "once" and "always" grant, and the others say why
 * not: "deny", "timeout", "unasked", "flood", "too_long", "withdrawn", "log_failed". The proxy blocks while
 * answers lie unread.
 *
 * When the user says "always", the proxy first sends `remember`. The launcher writes the rule and replies
 * with `remembered`. If that holds a `failure`, the user is shown it and the question stays open.
 *
 * Any other message, or broken UTF-8, closes the channel. That withdraws its questions, and the run goes on.
 */
#pragma once

#include "proxy/server/server.h"

/* The zero value has no channel. */
struct approval_link {
    struct server *server;
    struct event *readable;
};

/* Takes over the socket, in place of any earlier one. */
void approval_link_start(struct approval_link *approval_link, struct server *server, int channel);
/* Call it before the server closes. */
void approval_link_stop(struct approval_link *approval_link);
