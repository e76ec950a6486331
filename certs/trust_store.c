#include "certs/trust_store.h"

#include <string.h>

#include "certs/der.h"
#include "lib/base/table.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

#define OID_DATA DER_BYTES("\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01")
#define OID_CERT_BAG DER_BYTES("\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x03")
#define OID_X509_CERTIFICATE DER_BYTES("\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01")
/* The attribute without which Java takes no certificate for a root: trustedKeyUsage = anyExtendedKeyUsage. */
#define TRUSTED_FOR_ANY_USE                                                                                  \
    DER_BYTES(                                                                                               \
        "\x30\x16\x06\x0c\x60\x86\x48\x01\x86\xf9\x66\xad\xca\x7b\x01\x01\x31\x06\x06\x04\x55\x1d\x25\x00")

bool pem_take_certificate(struct cursor *pem, struct cursor *base64)
{
    struct cursor before;

    while (cursor_take_until(pem, BEGIN, &before) && cursor_take_until(pem, "-", base64))
        if (cursor_skip(pem, &END[1]))
            return true;
    return false;
}

/* As OpenSSL writes it, so that the same certificate is the same text. */
static void add_tidy(struct text *tidy, struct cursor base64)
{
    enum { LINE_SIZE = 64 };
    struct text joined = {0};

    for (; base64.size; cursor_take_at_most(&base64, 1))
        text_add_bytes(&joined, cursor_take_while(&base64, byte_is_base64));
    text_add(tidy, "\n");
    for (struct cursor rest = text_cursor(&joined); rest.size; text_add(tidy, "\n"))
        text_add_bytes(tidy, cursor_take_at_most(&rest, LINE_SIZE));
    text_free(&joined);
}

void pem_add_new_certificates(struct text *added, struct cursor pem, struct cursor known)
{
    struct table seen = {0};
    struct cursor base64;

    while (pem.size && pem_take_certificate(&known, &base64))
        table_put(&seen, base64, &seen);
    while (pem_take_certificate(&pem, &base64)) {
        struct text tidy = {0};

        if (!table_get(&seen, base64)) {
            add_tidy(&tidy, base64);
            if (!table_put(&seen, text_cursor(&tidy), &seen))
                text_printf(added, BEGIN "%s" END "\n", text_string(&tidy));
        }
        text_free(&tidy);
    }
    table_free(&seen, NULL);
}

/* In place, since a copy of a whole store would cost more than all the rest. */
static void add_before(struct text *der, uint8_t tag, struct cursor content)
{
    struct text first = {0};

    der_add(&first, tag, content);
    text_reserve(der, first.size);
    memmove(der->data + first.size, der->data, der->size);
    memcpy(der->data, first.data, first.size);
    text_resize(der, der->size + first.size);
    text_free(&first);
}

/* Makes the content SEQUENCE { oid, [0] content, attributes }: a ContentInfo, a CertBag or a SafeBag. */
static void wrap_typed(struct text *content, struct cursor oid, struct cursor attributes)
{
    der_wrap(content, 0, DER_EXPLICIT + 0);
    add_before(content, DER_OID, oid);
    if (attributes.size)
        der_add(content, DER_SET, attributes);
    der_wrap(content, 0, DER_SEQUENCE);
}

void java_store_add_entries(struct text *entries, struct cursor pem)
{
    for (struct cursor base64; pem_take_certificate(&pem, &base64);) {
        struct text entry = {0};

        if (text_add_from_base64(&entry, base64) && cursor_starts_with(text_cursor(&entry), "\x30")) {
            der_wrap(&entry, 0, DER_OCTETS);
            wrap_typed(&entry, OID_X509_CERTIFICATE, cursor_of(NULL));
            wrap_typed(&entry, OID_CERT_BAG, TRUSTED_FOR_ANY_USE);
            text_add_bytes(entries, text_cursor(&entry));
        }
        text_free(&entry);
    }
}

void java_store_finish(struct text *entries)
{
    /* Once for the SafeContents, and once for the AuthenticatedSafe that lists it. */
    for (int level = 0; level < 2; level++) {
        der_wrap(entries, 0, DER_SEQUENCE);
        der_wrap(entries, 0, DER_OCTETS);
        wrap_typed(entries, OID_DATA, cursor_of(NULL));
    }
    add_before(entries, DER_INTEGER, DER_BYTES("\x03"));
    der_wrap(entries, 0, DER_SEQUENCE);
}
