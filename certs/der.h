/* Writes DER (X.690), front to back. */
#pragma once

#include "lib/base/text.h"

enum der_tag {
    DER_BOOLEAN = 0x01,
    DER_INTEGER = 0x02,
    DER_BITS = 0x03,
    DER_OCTETS = 0x04,
    DER_OID = 0x06,
    DER_UTF8 = 0x0c,
    DER_UTC_TIME = 0x17,
    DER_GENERALIZED_TIME = 0x18,
    DER_SEQUENCE = 0x30,
    DER_SET = 0x31,
    DER_IMPLICIT = 0x80, /* add the field's number to these two */
    DER_EXPLICIT = 0xa0,
};

/* A literal, which may hold NUL. */
#define DER_BYTES(literal) ((struct cursor){literal, sizeof(literal) - 1})

void der_add(struct text *der, uint8_t tag, struct cursor content);
/* Makes all that was added from the offset `start` on the content of one element. */
void der_wrap(struct text *der, size_t start, uint8_t tag);
void der_add_as_pem(struct text *pem, const char *label, struct cursor der);
