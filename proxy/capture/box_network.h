/* The proxy's sockets for one box, or for all the boxes of dsh's commands. Their roles:
 *
 *   forward HOST:PORT       a listener for --forward
 *   proxy, local            see listener.h; the rest are for Linux alone
 *   dns                     see dns_stub.h
 *   direct-tcp, direct-udp  see direct.h
 *   netns-helper            see netns_client.h
 *   publish                 a listener on the host, for --publish; after `helper` */
#pragma once

#include "proxy/session/server_state.h"

enum { LOCAL_PORT_LIMIT = 256 };

/* The sockets that follow are this source's. An offline one is refused every connection without a ticket. */
void box_network_begin(struct server *server, enum source source, bool is_offline);
/* The commands in this box, given by a pidfd that stays the caller's, need no ticket. */
void box_network_add_online(struct server *server, int init);
/* Takes over the socket if the role is one of these. */
bool box_network_take(struct server *server, struct cursor role, int fd);

/* After a reload: gives each newly allowed port a listener in the box. */
void box_network_follow_rules(struct server *server);
/* Before the log is sealed: logs what the box attempted in its last moments, and frees the sockets. */
void box_network_finish(struct server *server);
