/* For certs/ alone. A client may split its ClientHello over several records, which mbedTLS 2.28 cannot read.
 * The handshake's transcript does not cover the record layer, so joining them changes nothing else. */
#pragma once

#include "certs/tls.h"
#include "lib/base/text.h"

/* The zero value is ready. */
struct first_record {
    struct text bytes; /* the joined record, then what has come of the next */
    size_t joined, delivered;
    bool is_whole;
};

/* Receives as the transport does, but with the first handshake message in one record. */
ssize_t first_record_receive(struct first_record *record, const struct tls_transport *transport, void *bytes,
                             size_t size);
