#include <string.h>
#include <unistd.h>

#include "certs/settings.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { BUNDLE_LIMIT = 16 << 20 };

struct tls_roots {
    struct settings *settings;
    bool has_system_roots;
};

const char *tls_platform_roots_path(void)
{
    static const char *const usual[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Arch, Alpine */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Fedora */
        "/etc/ssl/ca-bundle.pem",             /* openSUSE */
        "/etc/ssl/cert.pem",                  /* macOS */
    };

    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (access(usual[i], R_OK) == 0)
            return usual[i];
    return NULL;
}

const char *tls_system_roots_path(void)
{
    const char *chosen = getenv("SSL_CERT_FILE");

    return chosen && *chosen ? chosen : tls_platform_roots_path();
}

/* Passes over certificates that mbedTLS cannot read, but fails if that is all of them. */
static bool add_roots(struct tls_roots *roots, const char *pem)
{
    return mbedtls_x509_crt_parse(&roots->settings->certificates, (const uint8_t *)pem, strlen(pem) + 1) >= 0;
}

struct tls_roots *tls_roots_create(const char *extra_pem, struct error *error)
{
    struct tls_roots *roots = allocate(sizeof *roots);

    roots->settings = settings_create(MBEDTLS_SSL_IS_CLIENT);
    mbedtls_ssl_conf_authmode(&roots->settings->config, MBEDTLS_SSL_VERIFY_REQUIRED);
    mbedtls_ssl_conf_ca_chain(&roots->settings->config, &roots->settings->certificates, NULL);
    if (!extra_pem || add_roots(roots, extra_pem))
        return roots;
    fail(error,
         "upstream.ca holds no certificate that can be read; it should be PEM, which starts with "
         "-----BEGIN CERTIFICATE-----");
    tls_roots_free(roots);
    return NULL;
}

void tls_roots_add(struct tls_roots *roots, const char *pem)
{
    add_roots(roots, pem);
}

void tls_roots_free(struct tls_roots *roots)
{
    if (roots)
        settings_release(roots->settings);
    free(roots);
}

/* A bundle that cannot be read, for want of a descriptor perhaps, is tried again for the next session. */
struct settings *tls_roots_settings(struct tls_roots *roots)
{
    const char *path = roots->has_system_roots ? NULL : tls_system_roots_path();
    struct text pem = {0};

    if (path && file_read(path, BUNDLE_LIMIT, &pem, NULL))
        roots->has_system_roots = add_roots(roots, text_string(&pem));
    text_free(&pem);
    return settings_hold(roots->settings);
}
