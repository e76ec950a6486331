/* SHA-256. */
#pragma once

#include "lib/base/cursor.h"

enum { DIGEST_SIZE = 32, DIGEST_HEX_SIZE = 65 };

void digest_bytes(struct cursor bytes, uint8_t hash[DIGEST_SIZE]);
void digest_hex(struct cursor bytes, char hex[DIGEST_HEX_SIZE]);

/* The same for bytes that come in pieces. */
struct digest;
struct digest *digest_start(void);
void digest_add(struct digest *digest, struct cursor bytes);
/* Frees the digest. */
void digest_finish(struct digest *digest, char hex[DIGEST_HEX_SIZE]);
