#include "certs/resumption.h"

#include <string.h>

#include "lib/base/memory.h"

static struct saved_session *find(struct resumption *resumption, const char *host)
{
    for (size_t i = 0; i < RESUMABLE_HOSTS; i++)
        if (resumption->saved[i].host && strcmp(resumption->saved[i].host, host) == 0)
            return &resumption->saved[i];
    return NULL;
}

static void empty(struct saved_session *saved)
{
    if (!saved || !saved->host)
        return;
    mbedtls_ssl_session_free(&saved->session);
    free(saved->host);
    saved->host = NULL;
}

void resumption_save(struct resumption *resumption, const char *host, const mbedtls_ssl_context *context)
{
    struct saved_session *saved = find(resumption, host);

    if (!saved)
        saved = &resumption->saved[resumption->oldest++ % RESUMABLE_HOSTS];
    empty(saved);
    saved->host = copy_string(host);
    mbedtls_ssl_session_init(&saved->session);
    if (mbedtls_ssl_get_session(context, &saved->session) != 0)
        empty(saved);
}

void resumption_offer(struct resumption *resumption, const char *host, mbedtls_ssl_context *context)
{
    struct saved_session *saved = find(resumption, host);

    if (saved && mbedtls_ssl_set_session(context, &saved->session) != 0)
        empty(saved);
}

void resumption_forget(struct resumption *resumption, const char *host)
{
    empty(find(resumption, host));
}

void resumption_free(struct resumption *resumption)
{
    for (size_t i = 0; resumption && i < RESUMABLE_HOSTS; i++)
        empty(&resumption->saved[i]);
    free(resumption);
}
