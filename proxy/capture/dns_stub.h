/* The name server of a Linux box. It asks nobody: it logs each name, and answers with the address that the
 * capture lends it. */
#pragma once

#include "proxy/capture/capture.h"

struct dns_stub;

/* Takes over a bound, non-blocking UDP socket. */
struct dns_stub *dns_stub_start(struct server *server, enum source source, struct capture *capture, int fd);
/* NULL is fine. */
void dns_stub_free(struct dns_stub *stub);
