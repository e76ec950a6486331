/* The name server of a Linux box. It asks nobody: it logs each name and lends it one of a few addresses, on
 * which the proxy listens at ports 80 and 443. */
#pragma once

#include "lib/net/capture_address.h"
#include "proxy/session/server_state.h"

struct dns_stub;

/* Takes over a bound, non-blocking UDP socket. */
struct dns_stub *dns_stub_start(struct server *server, enum source source, int fd);
/* The name that this address was last lent to; "" for one of the stub's that never was; else NULL. */
const char *dns_stub_name(const struct dns_stub *stub, const struct address *address);
/* NULL is fine. */
void dns_stub_free(struct dns_stub *stub);
