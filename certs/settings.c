#include "certs/settings.h"

#include "lib/base/memory.h"

struct settings *settings_create(int side)
{
    struct settings *settings = allocate(sizeof *settings);

    library_start();
    mbedtls_ssl_config_init(&settings->config);
    mbedtls_x509_crt_init(&settings->certificates);
    if (library_configure(&settings->config, side) != 0)
        abort(); /* out of memory */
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
    free(settings);
}
