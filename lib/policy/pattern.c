#include "lib/policy/pattern.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"

static const char *const prefixes[] = {
    [REACH_HOST] = "", [REACH_DOMAIN] = ".", [REACH_SUBDOMAINS] = "*.", [REACH_ALL] = "*"};

/* TextEdit puts them in as one types. */
static bool has_curly_quote(struct cursor text)
{
    return cursor_contains(text, "\u201c") || cursor_contains(text, "\u201d")
        || cursor_contains(text, "\u2018");
}

/* Why people's other ways to write a rule do not work, or NULL. */
static const char *mistake_in(struct cursor text)
{
    struct address_range range;
    uint64_t port;

    if (address_range_parse(text, &range))
        return "a rule cannot be a range of addresses; list each address, or a name with \"private: true\"";
    if (has_curly_quote(text))
        return "these quotes are curly; retype them as \", and turn the editor's smart quotes off";
    if (cursor_contains(text, "://"))
        return "a rule takes only an http or https URL; for another protocol write HOST:PORT";
    if (cursor_contains(text, "/") || cursor_contains(text, "?"))
        return "a rule names a host, with no path; remove the path, or put it under \"paths\"";
    if (cursor_contains(text, "@"))
        return "a rule names a host, with no user; remove what stands before the @";
    if (cursor_contains(text, "*"))
        return "a * can only be the first part of a name, as in \"*.example.com\"";
    if (cursor_contains(text, " ") || cursor_contains(text, ","))
        return "a rule names one host, with no space or comma; give each host as an item of its own";
    if (cursor_to_number(text, 10, UINT16_MAX, &port))
        return "a rule needs a host beside the port, as in localhost:8080";
    return NULL;
}

static bool parse_all(struct cursor text, struct pattern *pattern, struct error *error)
{
    uint64_t port = 0;

    if (cursor_skip(&text, "*:") && (!cursor_to_number(text, 10, UINT16_MAX, &port) || port == 0))
        return fail(error, "\"*:\" needs a port from 1 to 65535 after the colon");
    *pattern = (struct pattern){.reach = REACH_ALL, .port = port};
    return true;
}

/* Flattened, each of its many tests against a literal is a few instructions. */
__attribute__((flatten)) bool pattern_parse(struct cursor text, struct pattern *pattern, struct error *error)
{
    struct endpoint endpoint = {0};
    struct address address;

    text = cursor_trim(text);
    if (cursor_equals(text, "*") || cursor_starts_with(text, "*:"))
        return parse_all(text, pattern, error);
    if (!cursor_skip_any_case(&text, "https://"))
        cursor_skip_any_case(&text, "http://");
    if (cursor_ends_with(text, "/"))
        text.size--;

    enum reach reach = cursor_skip(&text, "*.") ? REACH_SUBDOMAINS
        : cursor_skip(&text, ".")               ? REACH_DOMAIN
                                                : REACH_HOST;
    bool is_address = address_parse(text, &address);
    bool is_name = !is_address && endpoint_parse_any(text, &endpoint, error);
    const char *mistake = is_name ? NULL : mistake_in(text);

    if (mistake)
        return fail(error, "%s", mistake);
    if (is_address)
        endpoint.host = host_of_address(&address);
    else if (!is_name)
        return false;
    *pattern = (struct pattern){reach, endpoint.host, endpoint.port};
    return reach == REACH_HOST || !endpoint.host.is_address
        || fail(error, "an address has no subdomains; remove the \"%s\"", prefixes[reach]);
}

const char *pattern_format(const struct pattern *pattern, char text[PATTERN_TEXT_SIZE])
{
    bool is_ipv6 = strchr(pattern->host.name, ':');
    char *end = stpcpy(text, is_ipv6 ? "[" : prefixes[pattern->reach]);

    end = stpcpy(stpcpy(end, pattern->host.name), is_ipv6 ? "]" : "");
    if (pattern->port)
        snprintf(end, sizeof ":65535", ":%u", pattern->port);
    return text;
}

const char *pattern_suggest(const struct endpoint *endpoint, char text[PATTERN_TEXT_SIZE])
{
    bool is_web = (endpoint->port == 80 || endpoint->port == 443) && !host_is_localhost(&endpoint->host);

    pattern_format(&(struct pattern){REACH_HOST, endpoint->host, is_web ? 0 : endpoint->port}, text);
    if (!strpbrk(text, ".:"))
        snprintf(text, PATTERN_TEXT_SIZE, "%s.", endpoint->host.name);
    return text;
}

bool pattern_matches(const struct pattern *pattern, const struct host *host, uint16_t port)
{
    struct cursor name = cursor_of(host->name);
    size_t suffix_size = strlen(pattern->host.name);

    if (port && pattern->port && port != pattern->port)
        return false;
    if (pattern->reach == REACH_ALL)
        return true;
    if (host_equals(host, &pattern->host))
        return pattern->reach != REACH_SUBDOMAINS;
    return pattern->reach != REACH_HOST && !host->is_address && cursor_ends_with(name, pattern->host.name)
        && name.data[name.size - suffix_size - 1] == '.';
}
