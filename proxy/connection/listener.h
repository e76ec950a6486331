/* Accepts connections, and turns them away with a reason when there is no room for more. */
#pragma once

#include "proxy/session/server_state.h"

/* What a listener's clients speak. */
enum role {
    ROLE_PROXY,   /* CONNECT, or HTTP with absolute URLs */
    ROLE_LOCAL,   /* anything: it stands for the same port on the user's localhost */
    ROLE_CAPTURE, /* TLS or HTTP meant for the host that they name */
};

/* Takes over a listening socket. The server frees its listeners. */
void listener_start(struct server *server, int fd, enum role role);
/* The same, for a service beside the proxy. `on_client` takes over a non-blocking socket. */
void listener_start_service(struct server *server, int fd, void (*on_client)(void *owner, int client),
                            void *owner);
/* Frees every listener but those of the service with this owner, which may be NULL. */
void listeners_free_except(struct server *server, const void *owner);
