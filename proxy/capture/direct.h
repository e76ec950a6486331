/* Logs the attempts of a Linux box that go round the proxy. The box's own kernel refuses them; the proxy sees
 * their first packets on raw sockets in the box's network. It also sees the resets by which the box's
 * loopback turns a client away. Those are the box's own business, and are not logged. But the client may have
 * meant a server on the user's machine, so the first few ports are kept in the server's `vacant_ports`, for a
 * hint. */
#pragma once

#include "proxy/capture/capture.h"

struct direct_watch;

/* Takes over a non-blocking raw socket, and puts it at the head of a list. For IPv6 it must bring each
 * packet's destination as its only control message. */
void direct_watch_start(struct direct_watch **list, struct server *server, enum source source,
                        const struct capture *capture, int fd, bool is_tcp);
/* Logs what is still waiting, and frees the list. */
void direct_watch_finish(struct direct_watch *list);
