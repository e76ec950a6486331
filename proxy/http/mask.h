/* Turns secrets in a stream into asterisks of the same length, wherever the stream is cut. */
#pragma once

#include "lib/base/text.h"

enum { MASK_SECRET_LIMIT = 4 };

/* The zero value masks nothing. */
struct mask {
    struct text secrets[MASK_SECRET_LIMIT];
    size_t count;
    struct text pending; /* what the last call returned, then what it held back */
    size_t passed;
};

/* A secret is visible ASCII, with no space. */
void mask_add_secret(struct mask *mask, struct cursor secret);

/* Returns what may be passed on now, valid until the next call. An ending that could be the start of a secret
 * is held back, unless the bytes are the last. */
struct cursor mask_pass(struct mask *mask, struct cursor bytes, bool is_last);
/* Masks a text that is whole in itself, without disturbing the stream. */
void mask_text(const struct mask *mask, struct text *text);

void mask_free(struct mask *mask);
