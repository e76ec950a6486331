/* Opens a connection to the model's host while dsh starts, and leaves it in the pool for the first call. It
 * is judged and logged as any of dsh's, and carries nothing but the TLS handshake. */
#pragma once

#include "proxy/session/server_state.h"

/* Does nothing unless `model_url` is https, and its host is allowed and has its requests checked. */
void preconnect_start(struct server *server);
/* Ends one that is under way. */
void preconnect_stop(struct server *server);
