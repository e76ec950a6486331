/* A browser's connection to the UI proxy. */
#pragma once

#include "proxy/ui_proxy/admission.h"
#include "proxy/ui_proxy/connection_pool.h"
#include "proxy/ui_proxy/page.h"

struct ui_proxy {
    struct server *server;
    struct origin_port page_origin_port, dsh_origin_port;
    struct page page;
    char *policy; /* see response_headers.h */
    struct connection_pool *pool;
    LIST_HEAD(, ui_client) ui_clients;
    size_t ui_client_count;
};

/* Takes over the socket. */
void ui_client_start(struct ui_proxy *ui_proxy, struct origin_port *origin_port, int fd);
/* Has every client that waits for a connection to dsh try again. */
void ui_clients_wake(void *ui_proxy);
void ui_clients_free(struct ui_proxy *ui_proxy);
