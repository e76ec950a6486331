/* For certs/ alone: a client's last session with each of the hosts that it met most lately. */
#pragma once

#include "certs/library.h"

enum { RESUMABLE_HOSTS = 16 };

/* The zero value is empty. */
struct resumption {
    struct saved_session {
        char *host;
        mbedtls_ssl_session session;
    } saved[RESUMABLE_HOSTS];
    size_t oldest;
};

/* Only after `host` has proved itself. */
void resumption_save(struct resumption *resumption, const char *host, const mbedtls_ssl_context *context);
/* Before the handshake. */
void resumption_offer(struct resumption *resumption, const char *host, mbedtls_ssl_context *context);
void resumption_forget(struct resumption *resumption, const char *host);
/* It is allocated. NULL is fine. */
void resumption_free(struct resumption *resumption);
