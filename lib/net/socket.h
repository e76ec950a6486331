/* TCP sockets as the proxy wants them: non-blocking, closed on exec, and with no delay on small writes.
 * Calls that return a descriptor give -1 with errno set on failure. */
#pragma once

#include "lib/policy/host.h"

/* Port 0 takes a free one. */
int socket_listen(const struct address *address, uint16_t port);
/* Readies a listener that another process made. Its connections inherit the settings. */
void socket_adopt_listener(int listener);
int socket_accept(int listener);
/* Starts to connect; the socket turns writable when that is settled. */
int socket_connect(const struct address *address, uint16_t port);

/* Keeps connections from taking the descriptors from this number up. They are left for rules, keys and the
 * log, or a crowd of clients could stop a change of the rules. */
void socket_set_ceiling(int first_reserved);
bool socket_is_past_ceiling(int fd);

/* Whether the last call failed only because it would have had to wait. */
bool socket_would_block(void);
uint16_t socket_local_port(int fd);
/* Whether connecting to the address would reach this machine. Sends nothing. */
bool socket_address_is_ours(const struct address *address);
