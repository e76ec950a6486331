#include "certs/digest.h"

#include <mbedtls/md.h>

#include "certs/library.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

struct digest {
    mbedtls_md_context_t context;
};

/* Hashing fails only where memory has run out. */
static void require(int result)
{
    if (result != 0)
        abort();
}

static const mbedtls_md_info_t *sha256(void)
{
    library_start();
    return mbedtls_md_info_from_type(MBEDTLS_MD_SHA256);
}

static void spell(const uint8_t hash[DIGEST_SIZE], char hex[DIGEST_HEX_SIZE])
{
    struct text room = {.data = hex, .capacity = DIGEST_HEX_SIZE};

    text_add_hex(&room, (struct cursor){(const char *)hash, DIGEST_SIZE});
}

void digest_bytes(struct cursor bytes, uint8_t hash[DIGEST_SIZE])
{
    require(mbedtls_md(sha256(), (const uint8_t *)bytes.data, bytes.size, hash));
}

void digest_hex(struct cursor bytes, char hex[DIGEST_HEX_SIZE])
{
    uint8_t hash[DIGEST_SIZE];

    digest_bytes(bytes, hash);
    spell(hash, hex);
}

struct digest *digest_start(void)
{
    struct digest *digest = allocate(sizeof *digest);

    mbedtls_md_init(&digest->context);
    require(mbedtls_md_setup(&digest->context, sha256(), 0));
    require(mbedtls_md_starts(&digest->context));
    return digest;
}

void digest_add(struct digest *digest, struct cursor bytes)
{
    require(mbedtls_md_update(&digest->context, (const uint8_t *)bytes.data, bytes.size));
}

void digest_finish(struct digest *digest, char hex[DIGEST_HEX_SIZE])
{
    uint8_t hash[DIGEST_SIZE];

    require(mbedtls_md_finish(&digest->context, hash));
    mbedtls_md_free(&digest->context);
    free(digest);
    spell(hash, hex);
}
