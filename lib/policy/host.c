#include "lib/policy/host.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"

enum { LABEL_LIMIT = 63, SHOWN_LIMIT = 80 };

static bool refuse(struct cursor text, const char *cause, struct error *error)
{
    struct text shown = {0};

    if (!error)
        return false;
    text_add_printable(&shown, cursor_take_at_most(&text, SHOWN_LIMIT));
    fail(error, "\"%s%s\" %s", text_string(&shown), text.size ? "..." : "", cause);
    text_free(&shown);
    return false;
}

static bool is_ascii(uint8_t byte)
{
    return byte < 0x80;
}

static bool is_label_byte(uint8_t byte)
{
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (byte >= '0' && byte <= '9') || byte == '-'
        || byte == '_';
}

static bool is_number(struct cursor label)
{
    return cursor_skip_any_case(&label, "0x") ? cursor_is_all(label, byte_is_hex_digit)
                                              : cursor_is_all(label, byte_is_digit);
}

/* Why this is no host name, or NULL if it is one. */
static const char *flaw_in_name(struct cursor name)
{
    struct cursor label = {0};

    if (!cursor_is_all(name, is_ascii))
        return "has a character that is not ASCII; retype it, or give an international name in its xn-- form";
    if (name.size >= HOST_NAME_SIZE)
        return "is longer than a host name can be, 253 characters";
    if (name.size == 0 || name.data[0] == '.' || cursor_ends_with(name, ".") || cursor_contains(name, ".."))
        return "is not a host name: a part is empty; write one like example.com";
    while (cursor_take_item(&name, '.', &label)) {
        if (!cursor_is_all(label, is_label_byte))
            return "is not a host name: use only letters, digits, - and _ between the dots";
        if (label.size > LABEL_LIMIT)
            return "is not a host name: a part is longer than 63 characters";
        if (cursor_starts_with(label, "-") || cursor_ends_with(label, "-"))
            return "is not a host name: a part starts or ends with -";
    }
    /* Some resolver might read it as an address after all. */
    return is_number(label) ? "ends in a number but is not an address; write one like 192.0.2.1" : NULL;
}

struct host host_of_address(const struct address *address)
{
    struct host host = {.is_address = true, .address = address_plain(address)};

    address_format(&host.address, host.name);
    return host;
}

bool host_parse(struct cursor text, struct host *host, struct error *error)
{
    struct cursor name = text;
    struct address address;
    bool is_ipv6 = cursor_contains(text, ":");

    if (is_ipv6 ? cursor_ends_with(name, "]") && cursor_skip(&name, "[") : cursor_ends_with(name, "."))
        name.size--;
    if (address_parse(name, &address)) {
        *host = host_of_address(&address);
        return true;
    }

    const char *flaw = is_ipv6 ? "is neither a host name nor an IPv6 address" : flaw_in_name(name);
    if (flaw)
        return refuse(text, flaw, error);
    *host = (struct host){0};
    for (size_t i = 0; i < name.size; i++)
        host->name[i] = (char)tolower((uint8_t)name.data[i]);
    return true;
}

bool host_equals(const struct host *a, const struct host *b)
{
    return strcmp(a->name, b->name) == 0;
}

bool host_is_localhost(const struct host *host)
{
    return strcmp(host->name, "localhost") == 0;
}

bool host_is_loopback(const struct host *host)
{
    return host->is_address ? address_scope(&host->address) == SCOPE_LOOPBACK : host_is_localhost(host);
}

bool endpoint_parse_any(struct cursor text, struct endpoint *endpoint, struct error *error)
{
    struct cursor rest = text, host = text;
    uint64_t port = 0;
    bool is_bracketed = cursor_starts_with(text, "[");

    if (cursor_take_until(&rest, is_bracketed ? "]:" : ":", &host)) {
        host.size += is_bracketed;
        if (cursor_contains(rest, ":"))
            return refuse(text, "has too many colons; IPv6 goes in brackets, as in [::1]:8080", error);
        if (!cursor_to_number(rest, 10, UINT16_MAX, &port) || port == 0)
            return refuse(text, "needs a port from 1 to 65535 after the colon", error);
    }
    endpoint->port = port;
    return host_parse(host, &endpoint->host, error);
}

bool endpoint_parse(struct cursor text, uint16_t default_port, struct endpoint *endpoint, struct error *error)
{
    if (!endpoint_parse_any(text, endpoint, error))
        return false;
    if (!endpoint->port)
        endpoint->port = default_port;
    return endpoint->port || refuse(text, "needs a port; write HOST:PORT", error);
}

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b)
{
    return a->port == b->port && host_equals(&a->host, &b->host);
}

const char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE])
{
    bool is_ipv6 = strchr(endpoint->host.name, ':');

    snprintf(text, ENDPOINT_TEXT_SIZE, is_ipv6 ? "[%s]:%u" : "%s:%u", endpoint->host.name, endpoint->port);
    return text;
}

struct host host_literal(const char *text)
{
    struct host host;

    if (!host_parse(cursor_of(text), &host, NULL))
        abort();
    return host;
}
