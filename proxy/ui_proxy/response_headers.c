#include "proxy/ui_proxy/response_headers.h"

#include "lib/base/memory.h"

/* Location, Refresh, Link, Set-Cookie, Report-To, Alt-Svc and their like all make a browser act. */
static const char *const kept_headers[] = {
    "Content-Length", "Transfer-Encoding",    "Content-Encoding",       "Connection",
    "Upgrade",        "Sec-WebSocket-Accept", "Sec-WebSocket-Protocol", "Sec-WebSocket-Extensions"};

static const char *const added_headers[][2] = {
    /* Covers what a Content-Security-Policy does not: WebRTC, and look-ups and connections made ahead. */
    {"Connection-Allowlist", "(response-origin); webrtc=block; redirects=block"},
    {"X-DNS-Prefetch-Control", "off"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
    /* A process of its own, so that a busy page cannot freeze the questions above it. */
    {"Origin-Agent-Cluster", "?1"},
};

/* Other types may carry headers of their own (multipart), or start a viewer that obeys no policy (PDF). */
static const char *const known_types[] = {
    "text/html; charset=utf-8",
    "text/javascript; charset=utf-8",
    "application/javascript; charset=utf-8",
    "text/css; charset=utf-8",
    "text/plain; charset=utf-8",
    "text/event-stream",
    "application/json",
    "image/svg+xml",
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
};

/* dsh needs inline scripts and eval. Nothing is lost by that: the aim is not to keep the box's code from
 * running, but from reaching anything. Safari's 'self' has not always matched WebSockets. */
char *response_headers_policy(const char *origin, const char *page_origin)
{
    struct cursor authority = cursor_of(origin);

    cursor_skip(&authority, "http://");
    return format_string("default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
                         "connect-src 'self' data: blob: ws://%s; "
                         "frame-src 'none'; worker-src 'none'; object-src 'none'; manifest-src 'none'; "
                         "form-action 'none'; base-uri 'self'; webrtc 'block'; "
                         "frame-ancestors %s; sandbox " FRAME_SANDBOX,
                         authority.data, page_origin);
}

static struct cursor media_type_of(struct cursor type)
{
    struct cursor media_type = {0};

    cursor_take_item(&type, ';', &media_type);
    return cursor_trim(media_type);
}

static const char *known_type(const struct cursor *claimed)
{
    char *media_type = cursor_copy(media_type_of(claimed ? *claimed : cursor_of("")));
    const char *type = "application/octet-stream";

    for (size_t i = 0; i < COUNT_OF(known_types); i++)
        if (cursor_equals_any_case(media_type_of(cursor_of(known_types[i])), media_type))
            type = known_types[i];
    free(media_type);
    return type;
}

void response_headers_apply(struct http_head *response, const char *policy)
{
    const struct http_head original = *response;

    response->count = 0;
    if (response->status < 200 && response->status != 101)
        return;
    for (size_t i = 0; i < COUNT_OF(kept_headers); i++) {
        const struct cursor *value = http_head_find(&original, kept_headers[i]);

        if (value)
            http_head_set(response, kept_headers[i], *value);
    }
    http_head_set(response, "Content-Type", cursor_of(known_type(http_head_find(&original, "content-type"))));
    http_head_set(response, "Content-Security-Policy", cursor_of(policy));
    for (size_t i = 0; i < COUNT_OF(added_headers); i++)
        http_head_set(response, added_headers[i][0], cursor_of(added_headers[i][1]));
}
