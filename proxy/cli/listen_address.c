#include "proxy/cli/listen_address.h"

#include <string.h>

bool listen_address_read(const struct arguments *arguments, struct endpoint *address, struct error *error)
{
    const char *given = arguments_get(arguments, "--listen"), *text = given ? given : "3081";
    const char *colon = strrchr(text, ':');
    struct cursor host = {text, colon ? (size_t)(colon - text) : 0};
    uint64_t port;

    if (cursor_is_empty(&host) || cursor_equals_any_case(host, "localhost"))
        host = cursor_of("127.0.0.1");
    if (!cursor_to_number(cursor_of(colon ? colon + 1 : text), 10, UINT16_MAX, &port)
        || !host_parse(host, &address->host, NULL) || !address->host.is_address)
        return fail(error, "--listen takes an address and a port, such as 127.0.0.1:3081 or [::1]:3081");
    address->port = port;
    return true;
}

bool listen_address_is_shared(const struct endpoint *address)
{
    const char *name = address->host.name;

    return !cursor_starts_with(cursor_of(name), "127.") && strcmp(name, "::1") != 0;
}
