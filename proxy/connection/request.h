/* The server's side of the forwarder: the verdict on each HTTP request that we can read. */
#pragma once

#include "proxy/connection/connection.h"

/* Hands the client to a forwarder. */
void request_start_forwarding(struct connection *connection);
/* The session has changed, or a deadline has passed. */
void request_resume(struct connection *connection);

/* Traps the session if the request's URL or Host header names a trapped host. */
void request_check_names(struct session *session, const struct http_head *request);
/* Whether it looks like a request for inference, whatever its host. */
bool request_is_for_model(const struct http_head *request);
