/* The name in a TLS ClientHello, RFC 8446 section 4.1.2, however the hello is cut into records. */
#pragma once

#include "lib/policy/host.h"
#include "lib/wire/parse.h"

enum { CLIENT_HELLO_LIMIT = 64 * 1024 };

struct client_hello {
    bool has_name;
    struct host name;
    bool needs_http2; /* it offers that, and no earlier HTTP */
    bool takes_tls12; /* it offers that, with ECDHE, ECDSA and AES-GCM */
};

/* Fails unless the bytes could name only this host to any server. */
enum parse_result client_hello_parse(struct cursor input, struct client_hello *hello);
