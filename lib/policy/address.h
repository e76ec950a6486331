/* IP addresses, and which of them lead somewhere that a public name should not. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include "lib/base/cursor.h"

/* IPv4 is held in its mapped form, ::ffff:a.b.c.d, so that one address has one value. */
struct address {
    uint8_t bytes[16];
};

enum address_scope { SCOPE_LINK_LOCAL, SCOPE_LOOPBACK, SCOPE_PRIVATE, SCOPE_PUBLIC };

/* Any spelling: dotted, short, decimal, hex or octal IPv4; IPv6 without brackets. */
bool address_parse(struct cursor text, struct address *address);
void address_format(const struct address *address, char text[INET6_ADDRSTRLEN]);
bool address_equals(const struct address *a, const struct address *b);
bool address_is_ipv4(const struct address *address);
/* Looks inside NAT64 and 6to4 addresses. */
enum address_scope address_scope(const struct address *address);
/* Finds the IPv4 address inside a NAT64, 6to4 or IPv4-compatible one. */
bool address_inner(const struct address *address, struct address *inner);
/* The same address as plain IPv4, where it is only another spelling of that: all of the above but 6to4. */
struct address address_plain(const struct address *address);

struct address_range {
    struct address first;
    unsigned bits; /* of all 128 */
};

/* ADDRESS/BITS. */
bool address_range_parse(struct cursor text, struct address_range *range);
bool address_range_holds(const struct address_range *range, const struct address *address);

/* Fails for families other than IPv4 and IPv6. `port` may be NULL. */
bool address_from_socket(const struct sockaddr *socket_address, struct address *address, uint16_t *port);
socklen_t address_to_socket(const struct address *address, uint16_t port,
                            struct sockaddr_storage *socket_address);
