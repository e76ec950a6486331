#include "proxy/session/server_state.h"

#include "lib/net/socket.h"

void server_reserve_port(struct server *server, uint16_t port)
{
    server->own_ports[port / 8] |= 1 << port % 8;
}

bool server_is_reserved(const struct server *server, uint16_t port)
{
    return server->own_ports[port / 8] & 1 << port % 8;
}

bool server_is_own(const struct server *server, const struct address *address, uint16_t port)
{
    return server_is_reserved(server, port) && socket_address_is_ours(address);
}

const struct endpoint *server_company_proxy(const struct server *server)
{
    const struct upstream *upstream = policy_upstream(server->policy);
    const struct host *host = &upstream->proxy.host;
    bool is_self = host->is_address
        ? server_is_own(server, &host->address, upstream->proxy.port)
        : host_is_localhost(host) && server_is_reserved(server, upstream->proxy.port);

    return upstream->has_proxy && !is_self ? &upstream->proxy : NULL;
}

struct suggestion_scope server_scope(const struct server *server)
{
    return (struct suggestion_scope){server->settings.places->project, server->named_allowlist,
                                     server->settings.is_standalone};
}
