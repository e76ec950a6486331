/* The channel on which the launcher's reader tells what Seatbelt has refused. Each `denied` becomes a
 * `direct` record. Unless the last message is `ready`, the log gets a record that says that some may be
 * missing. */
#pragma once

#include "proxy/server/server.h"

/* The zero value has no channel. */
struct denial_link {
    struct server *server;
    struct event *readable;
};

/* Takes over the socket, in place of any earlier one. */
void denial_link_start(struct denial_link *link, struct server *server, int channel);
/* Reads what is left. Call it before the server closes. */
void denial_link_stop(struct denial_link *link);
