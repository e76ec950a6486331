#include "certs/der.h"

#include <string.h>

enum { BYTES_IN_A_PEM_LINE = 48 };

void der_add(struct text *der, uint8_t tag, struct cursor content)
{
    size_t start = der->size;

    text_add_bytes(der, content);
    der_wrap(der, start, tag);
}

void der_wrap(struct text *der, size_t start, uint8_t tag)
{
    size_t size = der->size - start,
           head_size = 2 + (size > 0x7f) + (size > 0xff) + (size > 0xffff) + (size > 0xffffff);
    uint8_t head[6] = {tag, size > 0x7f ? 0x80 + head_size - 2 : size};

    for (size_t i = 2; i < head_size; i++)
        head[i] = size >> 8 * (head_size - 1 - i);
    text_reserve(der, head_size);
    memmove(der->data + start + head_size, der->data + start, size);
    memcpy(der->data + start, head, head_size);
    text_resize(der, der->size + head_size);
}

void der_add_as_pem(struct text *pem, const char *label, struct cursor der)
{
    text_printf(pem, "-----BEGIN %s-----\n", label);
    while (der.size) {
        text_add_base64(pem, cursor_take_at_most(&der, BYTES_IN_A_PEM_LINE));
        text_add(pem, "\n");
    }
    text_printf(pem, "-----END %s-----\n", label);
}
