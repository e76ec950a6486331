/* The way into a Linux box's network. The launcher's netns helper stands there, and opens sockets for us. */
#pragma once

#include "proxy/session/server_state.h"

struct netns_helper;

/* Takes over the channel. */
struct netns_helper *netns_helper_start(struct server *server, int channel);
/* A listener in the box, or -1 where the port is taken. */
int netns_helper_listen(struct netns_helper *helper, const struct address *address, uint16_t port);
/* Takes over a listener on the host, and relays its clients to the same port in the box. */
void netns_helper_publish(struct netns_helper *helper, int listener);
/* Only once the loop has stopped. NULL is fine. */
void netns_helper_free(struct netns_helper *helper);
