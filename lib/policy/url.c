#include "lib/policy/url.h"

static bool is_in_authority(uint8_t byte)
{
    return byte != '/' && byte != '?' && byte != '#';
}

/* Browsers end the authority at a backslash and others do not, so the two would see different hosts. */
static bool is_in_user_info(uint8_t byte)
{
    return byte > ' ' && byte != '\\' && byte != 0x7f;
}

/* No message quotes the URL, which may hold a password. */
bool url_parse(struct cursor text, struct url *url, struct error *error)
{
    *url = (struct url){.is_https = cursor_skip_any_case(&text, "https://")};
    if (!url->is_https && !cursor_skip_any_case(&text, "http://"))
        return fail(error, "the URL must start with http:// or https://");
    url->authority = cursor_take_while(&text, is_in_authority);
    url->rest = text;
    cursor_take_until(&url->authority, "@", &url->user_info);
    if (cursor_contains(url->authority, "@") || !cursor_is_all(url->user_info, is_in_user_info))
        return fail(error,
                    "the URL's user or password has an @, \\ or space; write it as %%40, %%5C or %%20");
    return endpoint_parse(url->authority, url->is_https ? 443 : 80, &url->endpoint, error);
}

bool url_parse_target(struct cursor text, struct endpoint *target, struct error *error)
{
    struct url url;

    target->port = 443;
    if (!cursor_contains(text, "://"))
        return host_parse(text, &target->host, NULL) || endpoint_parse(text, target->port, target, error);
    if (!url_parse(text, &url, error))
        return false;
    *target = url.endpoint;
    return true;
}
