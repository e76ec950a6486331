/* The way into a Linux box's network. The launcher's netns helper stands there, and opens sockets for us. */
#pragma once

#include "proxy/session/session.h"

struct netns_helper;

/* Takes over the channel. */
struct netns_helper *netns_helper_start(struct server *server, int channel);
/* A listener in the box, or -1 where the port is taken. */
int netns_helper_listen(struct netns_helper *helper, const struct address *address, uint16_t port);
/* Takes over a listener on the host, and relays its clients to the same port in the box. */
void netns_helper_publish(struct netns_helper *helper, int listener);
/* Tells it of a box whose network the user has approved, by a pidfd that stays the caller's. */
void netns_helper_add_online(struct netns_helper *helper, int init);
/* `from`, but online if the client is in such a box. `helper` may be NULL. */
struct provenance netns_helper_identify(struct netns_helper *helper, int client, struct provenance from);
/* Only once the loop has stopped. NULL is fine. */
void netns_helper_free(struct netns_helper *helper);
