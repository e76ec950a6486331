/* Host names and addresses in the one form in which they are compared. */
#pragma once

#include "lib/base/error.h"
#include "lib/policy/address.h"

enum { HOST_NAME_SIZE = 254, ENDPOINT_TEXT_SIZE = HOST_NAME_SIZE + sizeof "[]:65535" };

/* Only host_parse() makes one. It may be copied. */
struct host {
    /* Lower case, no trailing dot; an address in its usual spelling, no brackets. */
    char name[HOST_NAME_SIZE];
    bool is_address;
    struct address address;
};

struct endpoint {
    struct host host;
    uint16_t port;
};

/* A name, or an address in any spelling; IPv6 with or without brackets. */
MUST_CHECK bool host_parse(struct cursor text, struct host *host, struct error *error);
/* For a name or address that is written in our source. */
struct host host_literal(const char *text);
struct host host_of_address(const struct address *address);
bool host_equals(const struct host *a, const struct host *b);
/* "localhost", which is never looked up. */
bool host_is_localhost(const struct host *host);
/* "localhost", or a loopback address. */
bool host_is_loopback(const struct host *host);

/* Like endpoint_parse(), but gives port 0 where the text names none. */
MUST_CHECK bool endpoint_parse_any(struct cursor text, struct endpoint *endpoint, struct error *error);
/* HOST or HOST:PORT, with IPv6 in brackets. Port 0 is refused; a `default_port` of 0 demands one. */
MUST_CHECK bool endpoint_parse(struct cursor text, uint16_t default_port, struct endpoint *endpoint,
                               struct error *error);
bool endpoint_equals(const struct endpoint *a, const struct endpoint *b);
/* HOST:PORT, with IPv6 in brackets. Returns `text`. */
const char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE]);
