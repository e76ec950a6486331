/* Verified TLS connections to hosts, kept open between one client's connection and the next. */
#pragma once

#include <time.h>

#include "lib/net/stream.h"
#include "lib/policy/host.h"

/* Load balancers commonly drop a connection after 60 s of silence. */
enum { UPSTREAM_IDLE_SECONDS = 50, UPSTREAM_POOL_LIMIT = 256 };

struct idle_upstream {
    struct stream *stream;
    struct endpoint target;
    uint8_t source;         /* what a command has left behind never serves dsh, nor the other way round */
    struct address address; /* of the first hop */
    time_t good_until;      /* by the wall clock, which goes on while the machine sleeps */
};

struct upstream_pool *upstream_pool_create(struct event_base *loop);
void upstream_pool_free(struct upstream_pool *pool);

/* Takes over the stream. It is closed once it is too old, or the host says anything. */
void upstream_pool_put(struct upstream_pool *pool, struct idle_upstream upstream);
/* The newest that fits. Its `stream` is NULL if there is none. */
struct idle_upstream upstream_pool_take(struct upstream_pool *pool, const struct endpoint *target,
                                        uint8_t source);
void upstream_pool_clear(struct upstream_pool *pool);
