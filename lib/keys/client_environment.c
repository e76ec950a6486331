#include "lib/keys/client_environment.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { BUNDLE_LIMIT = 16 << 20 };

static const char *const proxy_variables[] = {"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"};

static const char *const bundle_variables[] = {
    "SSL_CERT_FILE",     "CURL_CA_BUNDLE",    "GIT_SSL_CAINFO",   "REQUESTS_CA_BUNDLE",
    "PIP_CERT",          "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",    "DENO_CERT",
    "NIX_SSL_CERT_FILE", "HTTPLIB2_CA_CERTS", "CONDA_SSL_VERIFY", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
};

void client_trust_bundle(struct text *bundle, const char *system_roots, const char *authority,
                         const char *company_roots)
{
    if (system_roots)
        BEST_EFFORT(file_read(system_roots, BUNDLE_LIMIT, bundle, NULL));
    text_printf(bundle, "\n%s\n%s", company_roots ? company_roots : "", authority);
}

void client_environment(struct strings *variables, const char *proxy_url, const char *bundle_path,
                        const char *extra_roots_path)
{
    for (size_t i = 0; i < COUNT_OF(proxy_variables); i++)
        strings_printf(variables, "%s=%s", proxy_variables[i], proxy_url);
    for (size_t i = 0; i < COUNT_OF(bundle_variables); i++)
        strings_printf(variables, "%s=%s", bundle_variables[i], bundle_path);
    strings_printf(variables, "NODE_EXTRA_CA_CERTS=%s", extra_roots_path);
    strings_add(variables, "NODE_USE_ENV_PROXY=1");
    /* Or git first tries without the proxy's credential, and is logged as refused. */
    strings_add(variables, "GIT_HTTP_PROXY_AUTHMETHOD=basic");
}

void client_git_settings(struct strings *settings, const char *placeholder)
{
    /* The empty value drops earlier helpers, which would offer another credential or save the placeholder. */
    strings_add(settings, "credential.https://github.com.helper=");
    strings_printf(settings,
                   "credential.https://github.com.helper="
                   "!f() { echo username=x-access-token; echo password=%s; }; f",
                   placeholder);
}

void client_add_git_settings(struct strings *variables, const struct strings *settings)
{
    if (settings->count)
        strings_printf(variables, "GIT_CONFIG_COUNT=%zu", settings->count);
    for (size_t i = 0; i < settings->count; i++) {
        struct cursor value = cursor_of(settings->items[i]), key = {0};

        cursor_take_item(&value, '=', &key);
        strings_printf(variables, "GIT_CONFIG_KEY_%zu=%.*s", i, CURSOR_FORMAT(key));
        strings_printf(variables, "GIT_CONFIG_VALUE_%zu=%.*s", i, CURSOR_FORMAT(value));
    }
}
