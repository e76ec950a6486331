/* Passes bytes untouched between two sockets, at once and with back-pressure, until both ways have ended.
 * A half-close is passed on, and silence is never a reason to stop. SIGPIPE must be ignored. */
#pragma once

#include "lib/net/stream.h"

struct relay;

/* Takes over two plain streams with no input or backlog, and counts the upstream's bytes into `traffic`. The
 * owner frees it in `on_end`. */
struct relay *relay_start(struct event_base *loop, struct stream *client, struct stream *upstream,
                          struct traffic *traffic, void (*on_end)(void *owner), void *owner);
/* Closes both sockets. NULL is fine. */
void relay_free(struct relay *relay);
