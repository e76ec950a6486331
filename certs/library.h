/* For certs/ alone: the calls that differ between mbedTLS 2.28, 3.6 and 4. Results are mbedTLS's. */
#pragma once

#include <mbedtls/pk.h>
#include <mbedtls/ssl.h>

#include "certs/digest.h"

enum { SIGNATURE_SIZE_LIMIT = MBEDTLS_PK_SIGNATURE_MAX_SIZE };

/* Call before any other use of mbedTLS; calling again is free. The program ends if it fails. */
void library_start(void);

/* DER, or PEM with its final NUL. */
int library_parse_key(mbedtls_pk_context *key, struct cursor encoded);
int library_sign(mbedtls_pk_context *key, const uint8_t hash[DIGEST_SIZE],
                 uint8_t signature[SIGNATURE_SIZE_LIMIT], size_t *size);

/* TLS 1.2 or later, HTTP/1.1, and the quick curves first. `side` is MBEDTLS_SSL_IS_CLIENT or _SERVER. */
int library_configure(mbedtls_ssl_config *config, int side);
void library_keep_to_tls12(mbedtls_ssl_config *config);
/* Whether a read only consumed a TLS 1.3 session ticket, and should be made again. */
bool library_got_ticket(int result);
