#include "certs/authority.h"

#include <string.h>

#include "certs/certificate.h"
#include "certs/der.h"
#include "certs/settings.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { CACHED_LEAVES = 256, HOST_LIMIT = 253, STORED_SIZE_LIMIT = 4096 };

struct leaf {
    char *host;
    struct settings *settings;
    bool takes_tls12;
    uint64_t last_use;
};

struct authority {
    struct signer *signer;
    struct text certificate;
    struct signer *leaf_key; /* one for all leaves, made with the first */
    struct leaf leaves[CACHED_LEAVES];
    uint64_t uses;
};

struct authority *authority_create(struct error *error)
{
    struct authority *authority = allocate(sizeof *authority);
    struct text der = {0};

    authority->signer = signer_create(error);
    if (authority->signer && certificate_for_authority(authority->signer, &der, error)) {
        der_add_as_pem(&authority->certificate, "CERTIFICATE", text_cursor(&der));
    } else {
        authority_free(authority);
        authority = NULL;
    }
    text_free(&der);
    return authority;
}

static bool make_stored(struct text *pem, struct error *error)
{
    struct authority *authority = authority_create(error);

    if (!authority)
        return false;
    text_reserve(pem, STORED_SIZE_LIMIT);
    text_add(pem, authority_certificate(authority));

    bool made = signer_add_private_pem(authority->signer, pem, error);
    authority_free(authority);
    return made;
}

static bool read_stored(struct authority *authority, const struct text *pem, struct error *error)
{
    mbedtls_x509_crt parsed;
    bool done = false;

    mbedtls_x509_crt_init(&parsed);
    authority->signer = signer_parse(text_string(pem), NULL);
    if (!authority->signer
        || mbedtls_x509_crt_parse(&parsed, (const uint8_t *)text_string(pem), pem->size + 1) != 0
        || !cursor_equals_secret(signer_public_der(authority->signer),
                                 (struct cursor){(char *)parsed.pk_raw.p, parsed.pk_raw.len})) {
        fail(error, "is damaged");
    } else if (mbedtls_x509_time_is_past(&parsed.valid_to)) {
        fail(error, "has expired");
    } else if (mbedtls_x509_time_is_future(&parsed.valid_from)) {
        fail(error, "is not valid yet, by this machine's clock");
    } else {
        der_add_as_pem(&authority->certificate, "CERTIFICATE",
                       (struct cursor){(char *)parsed.raw.p, parsed.raw.len});
        done = true;
    }
    mbedtls_x509_crt_free(&parsed);
    return done;
}

struct authority *authority_open(const char *path, struct error *error)
{
    struct authority *authority = allocate(sizeof *authority);
    struct text pem = {0};
    struct error flaw;
    bool opened = file_read_or_create(path, make_stored, &pem, error)
        && (read_stored(authority, &pem, &flaw)
            || fail(error, "the authority in %s %s; move the file away to have a new one made", path,
                    flaw.text));

    text_wipe(&pem);
    if (opened)
        return authority;
    authority_free(authority);
    return NULL;
}

const char *authority_certificate(const struct authority *authority)
{
    return text_string(&authority->certificate);
}

static void empty_leaf(struct leaf *leaf)
{
    free(leaf->host);
    settings_release(leaf->settings);
    *leaf = (struct leaf){0};
}

void authority_free(struct authority *authority)
{
    if (!authority)
        return;
    for (size_t i = 0; i < CACHED_LEAVES; i++)
        empty_leaf(&authority->leaves[i]);
    signer_free(authority->leaf_key);
    signer_free(authority->signer);
    text_free(&authority->certificate);
    free(authority);
}

static bool issue(struct authority *authority, const char *host, struct settings *settings,
                  struct error *error)
{
    struct text der = {0};

    if (!authority->leaf_key)
        authority->leaf_key = signer_create(error);

    bool issued = authority->leaf_key
        && certificate_for_host(authority->signer, host, authority->leaf_key, &der, error)
        && ((mbedtls_x509_crt_parse_der(&settings->certificates, (uint8_t *)der.data, der.size) == 0
             && mbedtls_ssl_conf_own_cert(&settings->config, &settings->certificates,
                                          signer_context(authority->leaf_key))
                 == 0)
            || fail(error, "cannot make a certificate for %s", host));
    text_free(&der);
    return issued;
}

static bool is_for(const struct leaf *leaf, const char *host, bool takes_tls12)
{
    return leaf->host && leaf->takes_tls12 == takes_tls12 && strcmp(leaf->host, host) == 0;
}

/* The host's own place, or else the one that has gone unused longest. */
static struct leaf *find_place(struct authority *authority, const char *host, bool takes_tls12)
{
    struct leaf *oldest = authority->leaves;

    for (struct leaf *leaf = oldest; leaf < authority->leaves + CACHED_LEAVES; leaf++) {
        if (is_for(leaf, host, takes_tls12))
            return leaf;
        if (leaf->last_use < oldest->last_use)
            oldest = leaf;
    }
    return oldest;
}

struct settings *authority_settings(struct authority *authority, const char *host, bool takes_tls12,
                                    struct error *error)
{
    if (!*host || strlen(host) > HOST_LIMIT) {
        fail(error, "a certificate needs a host of 1 to %d characters", HOST_LIMIT);
        return NULL;
    }

    struct leaf *leaf = find_place(authority, host, takes_tls12);
    if (!is_for(leaf, host, takes_tls12) || mbedtls_x509_time_is_past(&leaf->settings->certificates.valid_to)
        || mbedtls_x509_time_is_future(&leaf->settings->certificates.valid_from)) {
        empty_leaf(leaf);
        *leaf = (struct leaf){copy_string(host), settings_create(MBEDTLS_SSL_IS_SERVER), takes_tls12};
        if (takes_tls12)
            library_keep_to_tls12(&leaf->settings->config);
        if (!issue(authority, host, leaf->settings, error)) {
            empty_leaf(leaf);
            return NULL;
        }
    }
    leaf->last_use = ++authority->uses;
    return settings_hold(leaf->settings);
}
