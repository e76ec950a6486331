/* The channel to the launcher's limiter. Each `limit` that it sends is logged. If it asks, it is sent
 * `active` while there is traffic, or a page is open. */
#pragma once

#include "lib/ipc/message.h"
#include "proxy/server/server.h"

struct console;
struct ui_proxy;

/* Set the first two, which may be NULL. The rest starts as zero. */
struct limit_link {
    const struct console *console;
    const struct ui_proxy *ui_proxy;

    struct server *server;
    struct event *readable, *timer;
    uint64_t traffic_mark;
};

/* Takes the `limits` message's socket. */
void limit_link_start(struct limit_link *link, struct server *server, struct message *limits);
/* Reads what is left. Call it before the server closes. */
void limit_link_stop(struct limit_link *link);
