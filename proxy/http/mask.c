#include "proxy/http/mask.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { OPENING_SIZE = 4 };

void mask_add_secret(struct mask *mask, struct cursor secret)
{
    if (mask->count == MASK_SECRET_LIMIT)
        abort();
    if (secret.size)
        text_add_bytes(&mask->secrets[mask->count++], secret);
}

void mask_text(const struct mask *mask, struct text *text)
{
    for (const struct text *secret = mask->secrets; secret < mask->secrets + mask->count; secret++) {
        struct cursor rest = text_cursor(text), before;

        while (cursor_take_until(&rest, secret->data, &before))
            memset(text->data + (text->size - rest.size - secret->size), '*', secret->size);
    }
}

/* The size of the longest ending of the bytes that may be the start of a secret. The client sees what is held
 * back, so comparing more than an opening would let it guess a secret byte by byte, on any host that echoes.
 */
static size_t doubtful_size(const struct mask *mask, struct cursor bytes)
{
    size_t longest = 0;

    for (const struct text *secret = mask->secrets; secret < mask->secrets + mask->count; secret++) {
        for (size_t size = 1; size < secret->size && size <= bytes.size; size++) {
            const char *ending = bytes.data + bytes.size - size;

            if (!isgraph((uint8_t)*ending))
                break;
            if (size > longest
                && memcmp(ending, secret->data, size < OPENING_SIZE ? size : OPENING_SIZE) == 0)
                longest = size;
        }
    }
    return longest;
}

struct cursor mask_pass(struct mask *mask, struct cursor bytes, bool is_last)
{
    struct text *pending = &mask->pending;

    if (mask->count == 0)
        return bytes;
    if (mask->passed) {
        memmove(pending->data, pending->data + mask->passed, pending->size - mask->passed);
        text_resize(pending, pending->size - mask->passed);
    }
    text_add_bytes(pending, bytes);
    mask_text(mask, pending);
    mask->passed = pending->size - (is_last ? 0 : doubtful_size(mask, text_cursor(pending)));
    return (struct cursor){text_string(pending), mask->passed};
}

void mask_free(struct mask *mask)
{
    for (size_t i = 0; i < mask->count; i++)
        text_wipe(&mask->secrets[i]);
    text_wipe(&mask->pending);
    *mask = (struct mask){0};
}
