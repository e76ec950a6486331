#include "certs/settings.h"

#include "lib/base/memory.h"

enum { CACHED_SESSIONS = 256 };

struct settings *settings_create(int side)
{
    struct settings *settings = allocate(sizeof *settings);

    library_start();
    mbedtls_ssl_config_init(&settings->config);
    mbedtls_x509_crt_init(&settings->certificates);
    if (library_configure(&settings->config, side) != 0)
        abort(); /* out of memory */

    /* Our clients resume by an id. With tickets, mbedTLS would have to unpack a session from the box. */
    mbedtls_ssl_cache_init(&settings->cache);
    mbedtls_ssl_cache_set_max_entries(&settings->cache, CACHED_SESSIONS);
    if (side == MBEDTLS_SSL_IS_SERVER)
        mbedtls_ssl_conf_session_cache(&settings->config, &settings->cache, mbedtls_ssl_cache_get,
                                       mbedtls_ssl_cache_set);
    else
        settings->resumption = allocate(sizeof *settings->resumption);
    return settings_hold(settings);
}

struct settings *settings_hold(struct settings *settings)
{
    settings->holders++;
    return settings;
}

void settings_release(struct settings *settings)
{
    if (!settings || --settings->holders > 0)
        return;
    mbedtls_ssl_config_free(&settings->config);
    mbedtls_x509_crt_free(&settings->certificates);
    mbedtls_ssl_cache_free(&settings->cache);
    resumption_free(settings->resumption);
    free(settings);
}
