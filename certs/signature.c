#include "certs/signature.h"

#include <string.h>

#include "certs/der.h"
#include "certs/library.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"

enum { SECRET_SIZE = 32, ENCODED_KEY_LIMIT = 512 };

struct signer {
    mbedtls_pk_context context;
    struct text public_der;
    char fingerprint[DIGEST_HEX_SIZE];
};

static bool describe(struct signer *signer)
{
    uint8_t der[ENCODED_KEY_LIMIT];
    int size = mbedtls_pk_write_pubkey_der(&signer->context, der, sizeof der);

    if (size <= 0)
        return false;
    text_add_bytes(&signer->public_der, (struct cursor){(char *)der + sizeof der - size, size});
    digest_hex(text_cursor(&signer->public_der), signer->fingerprint);
    return true;
}

static struct signer *decode(struct cursor encoded)
{
    struct signer *signer = allocate(sizeof *signer);

    library_start();
    mbedtls_pk_init(&signer->context);
    if ((library_parse_key(&signer->context, encoded) == 0
         || mbedtls_pk_parse_public_key(&signer->context, (const uint8_t *)encoded.data, encoded.size) == 0)
        && describe(signer))
        return signer;
    signer_free(signer);
    return NULL;
}

/* Each version of mbedTLS generates keys in its own way, but all read an ECPrivateKey (RFC 5915) that holds
 * only the secret, check its range and work out the public half. */
struct signer *signer_create(struct error *error)
{
    struct text der = {0};
    char secret[SECRET_SIZE];

    random_bytes(secret, sizeof secret);
    text_reserve(&der, ENCODED_KEY_LIMIT);
    der_add(&der, DER_INTEGER, DER_BYTES("\x01"));
    der_add(&der, DER_OCTETS, (struct cursor){secret, sizeof secret});
    der_add(&der, DER_EXPLICIT + 0, DER_BYTES("\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07")); /* P-256 */
    der_wrap(&der, 0, DER_SEQUENCE);

    struct signer *signer = decode(text_cursor(&der));
    wipe(secret, sizeof secret);
    text_wipe(&der);
    if (!signer)
        fail(error, "cannot make a key; try again");
    return signer;
}

struct signer *signer_parse(const char *pem, struct error *error)
{
    struct signer *signer = decode((struct cursor){pem, strlen(pem) + 1});

    if (!signer)
        fail(error, "it holds no ECDSA key in PEM form");
    return signer;
}

static bool make_stored(struct text *pem, struct error *error)
{
    struct signer *signer = signer_create(error);
    bool made = signer && signer_add_private_pem(signer, pem, error);

    signer_free(signer);
    return made;
}

struct signer *signer_open(const char *path, struct error *error)
{
    struct text pem = {0};
    struct signer *signer = NULL;

    if (file_read_or_create(path, make_stored, &pem, error)) {
        if (cursor_contains(text_cursor(&pem), "PRIVATE KEY"))
            signer = signer_parse(text_string(&pem), NULL);
        if (!signer)
            fail(error, "%s holds no private key; restore it, or move it away to have a new one made", path);
    }
    text_wipe(&pem);
    return signer;
}

void signer_free(struct signer *signer)
{
    if (!signer)
        return;
    mbedtls_pk_free(&signer->context);
    text_free(&signer->public_der);
    free(signer);
}

bool signer_add_private_pem(struct signer *signer, struct text *pem, struct error *error)
{
    char *room = text_reserve(pem, ENCODED_KEY_LIMIT);

    if (mbedtls_pk_write_key_pem(&signer->context, (uint8_t *)room, ENCODED_KEY_LIMIT) != 0)
        return fail(error, "cannot encode a private key");
    text_resize(pem, pem->size + strlen(room));
    return true;
}

void signer_add_public_pem(const struct signer *signer, struct text *pem)
{
    der_add_as_pem(pem, "PUBLIC KEY", signer_public_der(signer));
}

struct cursor signer_public_der(const struct signer *signer)
{
    return text_cursor(&signer->public_der);
}

const char *signer_fingerprint(const struct signer *signer)
{
    return signer->fingerprint;
}

bool signer_sign(struct signer *signer, struct cursor message, struct text *signature, struct error *error)
{
    uint8_t hash[DIGEST_SIZE], der[SIGNATURE_SIZE_LIMIT];
    size_t size;

    digest_bytes(message, hash);
    if (library_sign(&signer->context, hash, der, &size) != 0)
        return fail(error, "cannot sign with this key");
    text_add_bytes(signature, (struct cursor){(char *)der, size});
    return true;
}

bool signer_has_signed(struct signer *signer, struct cursor message, struct cursor signature)
{
    uint8_t hash[DIGEST_SIZE];

    digest_bytes(message, hash);
    return mbedtls_pk_verify(&signer->context, MBEDTLS_MD_SHA256, hash, sizeof hash,
                             (const uint8_t *)signature.data, signature.size)
        == 0;
}

struct mbedtls_pk_context *signer_context(struct signer *signer)
{
    return &signer->context;
}
