/* Hands sockets to the proxy, each with the role that it is to play there. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

/* Takes over `fd`. If that is -1, reports errno, with `port`. */
MUST_CHECK bool listener_give(int proxy_channel, const char *role, int fd, uint16_t port,
                              struct error *error);
/* Waits until the proxy has taken all that was sent to it, or has ended. A socket must stay open here until
 * then: macOS shuts down one that only a message holds, whenever any program closes a Unix socket. */
MUST_CHECK bool listener_await_receipt(int proxy_channel, struct error *error);
/* A TCP listener on a numeric address, or -1. */
int listener_open(const char *address, uint16_t port);
/* Whether a program listens on this port of the loopback, or of every address. Sends it nothing. */
bool listener_port_is_taken(uint16_t port);
/* As listener_open() on 127.0.0.1, for --publish: says which port is taken. */
int listener_open_published(uint16_t port, struct error *error);
/* The same on a free port of 127.0.0.1, which a box must fail to reach. */
int listener_open_canary(uint16_t *port, struct error *error);
