/* Gets a stream to an allowed host: looks up the first hop, has its addresses approved, dials those very
 * addresses, and asks a company proxy for a tunnel. */
#pragma once

#include "lib/base/text.h"
#include "lib/net/resolution.h"
#include "lib/net/stream.h"
#include "proxy/session/server_state.h"

struct upstream_connect;

struct upstream_connect_plan {
    struct endpoint first_hop;
    const struct endpoint *beyond; /* where the first hop is to CONNECT to, or NULL */
    /* Asked at the end of this turn of the loop, before anything is looked up. */
    bool (*may_begin)(void *owner);
    bool (*approve)(void *owner, const struct resolution *resolution, uint16_t port);
    /* The owner frees the approach here. With neither a stream nor a `failure`, the owner has said no. */
    void (*on_done)(void *owner, struct stream *stream, const struct address *address, unsigned status,
                    const char *failure);
    void *owner;
};

/* Never calls back from inside. */
struct upstream_connect *upstream_connect_start(struct server *server,
                                                const struct upstream_connect_plan *plan);
/* NULL is fine. */
void upstream_connect_free(struct upstream_connect *connector);

/* Adds the value of the company proxy's Proxy-Authorization header, if it has a credential. */
void upstream_connect_add_proxy_credential(struct text *value, const struct server *server);
