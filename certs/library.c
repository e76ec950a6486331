#include "certs/library.h"

#include <stdlib.h>

#include <mbedtls/version.h>
#include <psa/crypto.h>

#include "lib/base/error.h"
#include "lib/base/random.h"

#if MBEDTLS_VERSION_MAJOR < 4
static int fill_random(void *unused, unsigned char *bytes, size_t size)
{
    random_bytes(bytes, size);
    return 0;
}
#endif

void library_start(void)
{
#if MBEDTLS_VERSION_MAJOR >= 3
    static bool started;

    if (!started && psa_crypto_init() != PSA_SUCCESS) {
        tell_user("mbedTLS cannot start; reinstall it");
        abort();
    }
    started = true;
#endif
}

int library_parse_key(mbedtls_pk_context *key, struct cursor encoded)
{
#if MBEDTLS_VERSION_MAJOR == 3
    return mbedtls_pk_parse_key(key, (const uint8_t *)encoded.data, encoded.size, NULL, 0, fill_random, NULL);
#else
    return mbedtls_pk_parse_key(key, (const uint8_t *)encoded.data, encoded.size, NULL, 0);
#endif
}

int library_sign(mbedtls_pk_context *key, const uint8_t hash[DIGEST_SIZE],
                 uint8_t signature[SIGNATURE_SIZE_LIMIT], size_t *size)
{
#if MBEDTLS_VERSION_MAJOR == 2
    return mbedtls_pk_sign(key, MBEDTLS_MD_SHA256, hash, DIGEST_SIZE, signature, size, fill_random, NULL);
#elif MBEDTLS_VERSION_MAJOR == 3
    return mbedtls_pk_sign(key, MBEDTLS_MD_SHA256, hash, DIGEST_SIZE, signature, SIGNATURE_SIZE_LIMIT, size,
                           fill_random, NULL);
#else
    return mbedtls_pk_sign(key, MBEDTLS_MD_SHA256, hash, DIGEST_SIZE, signature, SIGNATURE_SIZE_LIMIT, size);
#endif
}

int library_configure(mbedtls_ssl_config *config, int side)
{
    static const char *protocols[] = {"http/1.1", NULL};
    int result =
        mbedtls_ssl_config_defaults(config, side, MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT);

#if MBEDTLS_VERSION_MAJOR == 2
    /* Later versions do both by default; this one would take TLS 1.0, and the slowest curve. */
    static const mbedtls_ecp_group_id curves[] = {MBEDTLS_ECP_DP_CURVE25519, MBEDTLS_ECP_DP_SECP256R1,
                                                  MBEDTLS_ECP_DP_SECP384R1, MBEDTLS_ECP_DP_SECP521R1,
                                                  MBEDTLS_ECP_DP_NONE};

    mbedtls_ssl_conf_min_version(config, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
    mbedtls_ssl_conf_curves(config, curves);
#endif
#if MBEDTLS_VERSION_MAJOR < 4
    mbedtls_ssl_conf_rng(config, fill_random, NULL);
#endif
#if MBEDTLS_VERSION_MAJOR == 3 && defined(MBEDTLS_SSL_TLS1_3_SIGNAL_NEW_SESSION_TICKETS_ENABLED)
    mbedtls_ssl_conf_tls13_enable_signal_new_session_tickets(
        config, MBEDTLS_SSL_TLS1_3_SIGNAL_NEW_SESSION_TICKETS_ENABLED);
#endif
    return result ? result : mbedtls_ssl_conf_alpn_protocols(config, protocols);
}

void library_keep_to_tls12(mbedtls_ssl_config *config)
{
#if MBEDTLS_VERSION_MAJOR >= 3
    mbedtls_ssl_conf_max_tls_version(config, MBEDTLS_SSL_VERSION_TLS1_2);
#endif
}

bool library_got_ticket(int result)
{
#if MBEDTLS_VERSION_MAJOR >= 3
    return result == MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET;
#else
    return false;
#endif
}
