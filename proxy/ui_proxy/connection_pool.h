/* The connections over which the UI proxy reaches dsh. dsh listens nowhere, so that the agent's shell finds
 * no port or socket of its API. It keeps a few spare connections open to the proxy instead, each begun with
 *
 *   CONNECT ui.dsh-airlock.invalid:1 HTTP/1.1
 *   UI-Secret: SECRET
 *
 * and answered with 200 and "UI: open". The first comes before any of dsh's own code has run, and fixes
 * the secret. One with another secret is judged and logged like any CONNECT. */
#pragma once

#include "lib/net/stream.h"
#include "proxy/session/server_state.h"

struct connection_pool;

/* `on_spare` is called when there is a new connection to take. */
struct connection_pool *connection_pool_create(struct server *server, void (*on_spare)(void *owner),
                                               void *owner);
/* A connection for the caller to own, or NULL. */
struct stream *connection_pool_take(struct connection_pool *pool);
void connection_pool_free(struct connection_pool *pool);
