/* For certs/ alone: what TLS sessions share, which lives until the last of its holders lets go. */
#pragma once

#include <mbedtls/ssl_cache.h>

#include "certs/resumption.h"
#include "certs/tls.h"

struct settings {
    mbedtls_ssl_config config;
    mbedtls_x509_crt certificates;   /* a server's own, or a client's roots */
    mbedtls_ssl_cache_context cache; /* a server's */
    struct resumption *resumption;   /* a client's */
    size_t holders;
};

/* With one holder. */
struct settings *settings_create(int side);
struct settings *settings_hold(struct settings *settings);
void settings_release(struct settings *settings);

/* The caller holds the result. */
struct settings *authority_settings(struct authority *authority, const char *host, bool takes_tls12,
                                    struct error *error);
struct settings *tls_roots_settings(struct tls_roots *roots);
