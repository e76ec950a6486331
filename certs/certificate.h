/* Writes X.509 certificates (RFC 5280) that strict verifiers accept. mbedTLS's own writer will not do: in
 * 2.28 it knows no alternative names, and gives ECDSA a parameter that RFC 5758 forbids. */
#pragma once

#include "certs/signature.h"

enum { ADDRESS_SIZE_LIMIT = 16 };

/* Each adds the certificate as DER. */
MUST_CHECK bool certificate_for_authority(struct signer *authority, struct text *der, struct error *error);
MUST_CHECK bool certificate_for_host(struct signer *authority, const char *host,
                                     const struct signer *host_key, struct text *der, struct error *error);

/* A numeric host as a certificate holds it, in `room`. Empty for a name. */
struct cursor certificate_address(const char *host, char room[ADDRESS_SIZE_LIMIT]);
