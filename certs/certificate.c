#include "certs/certificate.h"

#include <arpa/inet.h>
#include <string.h>
#include <time.h>

#include <mbedtls/oid.h>

#include "certs/der.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"

enum {
    DAY = 24 * 60 * 60,
    AUTHORITY_DAYS = 3650,
    HOST_DAYS = 365, /* Apple refuses more than 825 days, and more than 398 from a public root */
    COMMON_NAME_LIMIT = 64,
    KEY_ID_SIZE = 20,
    SERIAL_SIZE = 16,
    FIRST_GENERALIZED_YEAR = 2050,
};

#define ECDSA_WITH_SHA256 DER_BYTES("\x30\x0a\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02")

struct cursor certificate_address(const char *host, char room[ADDRESS_SIZE_LIMIT])
{
    if (inet_pton(AF_INET, host, room) == 1)
        return (struct cursor){room, sizeof(struct in_addr)};
    return (struct cursor){room, inet_pton(AF_INET6, host, room) == 1 ? sizeof(struct in6_addr) : 0};
}

static void add_attribute(struct text *der, struct cursor oid, const char *value)
{
    size_t start = der->size;

    der_add(der, DER_OID, oid);
    der_add(der, DER_UTF8, cursor_of(value));
    der_wrap(der, start, DER_SEQUENCE);
    der_wrap(der, start, DER_SET);
}

static void add_name(struct text *der, const char *common_name)
{
    size_t start = der->size;

    add_attribute(der, DER_BYTES(MBEDTLS_OID_AT_ORGANIZATION), "dsh-airlock");
    if (strlen(common_name) <= COMMON_NAME_LIMIT)
        add_attribute(der, DER_BYTES(MBEDTLS_OID_AT_CN), common_name);
    der_wrap(der, start, DER_SEQUENCE);
}

/* Verifiers look an issuer up by name, so no two authorities share one. */
static void add_authority_name(struct text *der, const struct signer *authority)
{
    char *name = format_string("dsh-airlock local authority %.8s", signer_fingerprint(authority));

    add_name(der, name);
    free(name);
}

static void add_time(struct text *der, time_t when)
{
    char digits[sizeof "YYYYMMDDHHMMSSZ"];
    struct tm parts;

    strftime(digits, sizeof digits, "%Y%m%d%H%M%SZ", gmtime_r(&when, &parts));
    if (1900 + parts.tm_year < FIRST_GENERALIZED_YEAR)
        der_add(der, DER_UTC_TIME, cursor_of(digits + 2));
    else
        der_add(der, DER_GENERALIZED_TIME, cursor_of(digits));
}

/* Version, serial number, algorithm, issuer and validity, which starts a day early for slow clocks. */
static void add_opening(struct text *body, const struct signer *authority, int days)
{
    uint8_t serial[SERIAL_SIZE];
    time_t now = time(NULL);

    random_bytes(serial, sizeof serial);
    serial[0] = (serial[0] & 0x3f) | 0x40; /* positive, with no leading zero */
    der_add(body, DER_EXPLICIT + 0, DER_BYTES("\x02\x01\x02"));
    der_add(body, DER_INTEGER, (struct cursor){(char *)serial, sizeof serial});
    text_add_bytes(body, ECDSA_WITH_SHA256);
    add_authority_name(body, authority);

    size_t start = body->size;
    add_time(body, now - DAY);
    add_time(body, now + (time_t)days * DAY);
    der_wrap(body, start, DER_SEQUENCE);
}

static void add_extension(struct text *der, struct cursor oid, bool is_critical, uint8_t tag,
                          struct cursor content)
{
    size_t start = der->size;

    der_add(der, DER_OID, oid);
    if (is_critical)
        der_add(der, DER_BOOLEAN, DER_BYTES("\xff"));

    size_t value = der->size;
    der_add(der, tag, content);
    der_wrap(der, value, DER_OCTETS);
    der_wrap(der, start, DER_SEQUENCE);
}

/* An extension that is a sequence of one element. */
static void add_list_extension(struct text *der, struct cursor oid, uint8_t tag, struct cursor content)
{
    struct text element = {0};

    der_add(&element, tag, content);
    add_extension(der, oid, false, DER_SEQUENCE, text_cursor(&element));
    text_free(&element);
}

static struct cursor key_id(const struct signer *key, uint8_t room[DIGEST_SIZE])
{
    digest_bytes(signer_public_der(key), room);
    return (struct cursor){(char *)room, KEY_ID_SIZE};
}

/* Adds the key and the extensions, with the two key identifiers; signs; and frees both texts. */
static bool finish(struct text *body, struct text *extensions, struct signer *authority,
                   const struct signer *subject, struct text *der, struct error *error)
{
    struct text signature = {0};
    uint8_t room[DIGEST_SIZE];

    add_extension(extensions, DER_BYTES(MBEDTLS_OID_SUBJECT_KEY_IDENTIFIER), false, DER_OCTETS,
                  key_id(subject, room));
    add_list_extension(extensions, DER_BYTES(MBEDTLS_OID_AUTHORITY_KEY_IDENTIFIER), DER_IMPLICIT + 0,
                       key_id(authority, room));
    der_wrap(extensions, 0, DER_SEQUENCE);
    text_add_bytes(body, signer_public_der(subject));
    der_add(body, DER_EXPLICIT + 3, text_cursor(extensions));
    der_wrap(body, 0, DER_SEQUENCE);

    text_add_bytes(&signature, DER_BYTES("\0")); /* no unused bits */
    bool is_signed = signer_sign(authority, text_cursor(body), &signature, error);
    text_add_bytes(body, ECDSA_WITH_SHA256);
    der_add(body, DER_BITS, text_cursor(&signature));
    der_add(der, DER_SEQUENCE, text_cursor(body));
    text_free(&signature);
    text_free(extensions);
    text_free(body);
    return is_signed;
}

bool certificate_for_authority(struct signer *authority, struct text *der, struct error *error)
{
    struct cursor signs_only_leaves = DER_BYTES("\x01\x01\xff\x02\x01\x00");
    struct cursor signs_certificates_and_lists = DER_BYTES("\x01\x06");
    struct text body = {0}, extensions = {0};

    add_opening(&body, authority, AUTHORITY_DAYS);
    add_authority_name(&body, authority);
    add_extension(&extensions, DER_BYTES(MBEDTLS_OID_BASIC_CONSTRAINTS), true, DER_SEQUENCE,
                  signs_only_leaves);
    add_extension(&extensions, DER_BYTES(MBEDTLS_OID_KEY_USAGE), true, DER_BITS,
                  signs_certificates_and_lists);
    return finish(&body, &extensions, authority, authority, der, error);
}

bool certificate_for_host(struct signer *authority, const char *host, const struct signer *host_key,
                          struct text *der, struct error *error)
{
    enum { DNS_NAME = DER_IMPLICIT + 2, IP_ADDRESS = DER_IMPLICIT + 7 };
    char room[ADDRESS_SIZE_LIMIT];
    struct cursor address = certificate_address(host, room), signs_data = DER_BYTES("\x07\x80");
    struct text body = {0}, extensions = {0};

    add_opening(&body, authority, HOST_DAYS);
    add_name(&body, host);
    add_extension(&extensions, DER_BYTES(MBEDTLS_OID_BASIC_CONSTRAINTS), true, DER_SEQUENCE, cursor_of(""));
    add_extension(&extensions, DER_BYTES(MBEDTLS_OID_KEY_USAGE), true, DER_BITS, signs_data);
    add_list_extension(&extensions, DER_BYTES(MBEDTLS_OID_EXTENDED_KEY_USAGE), DER_OID,
                       DER_BYTES(MBEDTLS_OID_SERVER_AUTH));
    add_list_extension(&extensions, DER_BYTES(MBEDTLS_OID_SUBJECT_ALT_NAME),
                       address.size ? IP_ADDRESS : DNS_NAME, address.size ? address : cursor_of(host));
    return finish(&body, &extensions, authority, host_key, der, error);
}
