#include "proxy/ui_proxy/admission.h"

static struct cursor header_of(const struct http_head *request, const char *name)
{
    const struct cursor *value = http_head_find(request, name);

    return value ? *value : (struct cursor){0};
}

/* A name that an attacker points at 127.0.0.1 would make their page our own origin. */
static bool names_us(const struct origin_port *origin_port, const struct http_head *request)
{
    struct cursor authority = cursor_of(origin_port->origin);

    cursor_skip(&authority, "http://");
    return http_head_count(request, "host") == 1 && cursor_equals(header_of(request, "host"), authority.data);
}

static bool has_foreign_origin(const struct origin_port *origin_port, const struct http_head *request)
{
    size_t count = http_head_count(request, "origin");

    return count > 1 || (count && !cursor_equals(header_of(request, "origin"), origin_port->origin));
}

static bool presents(const struct http_head *request, const char *prefix, const char *secret)
{
    struct cursor rest = request->target;

    return secret && cursor_equals(request->method, "GET") && cursor_skip(&rest, prefix)
        && cursor_equals_secret(rest, cursor_of(secret));
}

static bool has_cookie(const struct origin_port *origin_port, const struct http_head *request)
{
    struct cursor cookies = header_of(request, "cookie"), cookie;

    while (cursor_take_item(&cookies, ';', &cookie))
        if (cursor_equals_secret(cursor_trim(cookie), cursor_of(origin_port->cookie)))
            return true;
    return false;
}

/* No cookie opens our page: cookies cross ports, and the page holds the console's token. */
enum admission admission_to_page(const struct origin_port *origin_port, const struct http_head *request)
{
    if (!names_us(origin_port, request))
        return REFUSE_HOST;
    if (has_foreign_origin(origin_port, request))
        return REFUSE_ORIGIN;
    if (presents(request, "/?token=", origin_port->token))
        return ADMIT_TO_PAGE;
    return presents(request, "/?ticket=", origin_port->ticket) ? ADMIT_BY_TICKET : REFUSE_NOT_SIGNED_IN;
}

/* A page on another port of 127.0.0.1 is of the same site, so its requests may carry the cookie. It may ask
 * for a frame, as our page does, but the policy's frame-ancestors then keeps the frame empty. */
enum admission admission_to_dsh(const struct origin_port *origin_port, const struct http_head *request)
{
    struct cursor site = header_of(request, "sec-fetch-site"), use = header_of(request, "sec-fetch-dest");

    if (!names_us(origin_port, request))
        return REFUSE_HOST;
    if (cursor_equals(use, "document"))
        return REFUSE_OUTSIDE_FRAME;
    if (has_foreign_origin(origin_port, request)
        || (site.size && !cursor_equals(site, "same-origin") && !cursor_equals(use, "iframe")))
        return REFUSE_ORIGIN;
    if (presents(request, ADMISSION_BROWSER_CHECK_PATH "?token=", origin_port->token))
        return ADMIT_TO_BROWSER_CHECK;
    if (presents(request, ADMISSION_ENTRY_PATH "?token=", origin_port->token))
        return ADMIT_TO_COOKIE;
    if (!has_cookie(origin_port, request))
        return REFUSE_NOT_SIGNED_IN;
    return cursor_starts_with(request->target, "/") ? ADMIT_TO_DSH : REFUSE_TARGET;
}
