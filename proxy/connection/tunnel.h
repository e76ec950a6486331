/* A connection's stages from its first bytes until the relay or the forwarder has it. */
#pragma once

#include "proxy/connection/connection.h"

void tunnel_greet(struct connection *connection);
void tunnel_open(struct connection *connection);
void tunnel_sniff(struct connection *connection);
void tunnel_join(struct connection *connection);

/* Whether the rules want to see each request of an allowed session, so that it may not be relayed. */
bool tunnel_must_be_read(const struct session *session);
/* Fixes the connection's host, and has it judged. `via` is as in the log. */
void tunnel_begin(struct connection *connection, const struct endpoint *target, const char *via);
