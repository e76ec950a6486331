/* Lists of root certificates, in the forms that programs read. Nothing here parses a certificate. */
#pragma once

#include "lib/base/text.h"

/* The base64 of the next certificate in a PEM text, with its line ends. Passes over all else, such as keys.
 */
bool pem_take_certificate(struct cursor *pem, struct cursor *base64);
/* Adds, once each, the certificates of `pem` that `known` lacks. */
void pem_add_new_certificates(struct text *added, struct cursor pem, struct cursor known);

/* Adds an entry of a Java trust store for each certificate. Lists of entries can be joined. */
void java_store_add_entries(struct text *entries, struct cursor pem);
/* Turns entries into a PKCS #12 file (RFC 7292). It has no MAC, so Java opens it with any password. */
void java_store_finish(struct text *entries);
