/* The SHA-256 of a set of strings: neither their order nor a repeated one changes it. */
#pragma once

#include "certs/digest.h"

/* Each of the strings is ended by a NUL. */
void set_digest(struct cursor strings, char hex[DIGEST_HEX_SIZE]);
