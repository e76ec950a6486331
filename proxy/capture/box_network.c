#include "proxy/capture/box_network.h"

#include "lib/base/memory.h"
#include "lib/net/socket.h"
#include "lib/net/timer.h"
#include "proxy/capture/direct.h"
#include "proxy/capture/dns_stub.h"
#include "proxy/connection/connection.h"

enum { LAST_MOMENTS_MS = 3000 };

static const char *const role_names[] = {[ROLE_PROXY] = "proxy", [ROLE_LOCAL] = "local"};

/* The server has the newest. */
struct box_network {
    struct box_network *earlier;
    struct server *server;
    struct provenance from;
    struct endpoint_role {
        struct box_network *network;
        enum role role;
    } roles[COUNT_OF(role_names)];
    struct capture *capture;
    struct dns_stub *stub;
    struct direct_watch *watches;
    struct netns_helper *helper;
};

void box_network_begin(struct server *server, enum source source, bool is_offline)
{
    struct box_network *network = allocate(sizeof *network);

    *network = (struct box_network){server->box_network, server, {source, is_offline}};
    for (size_t role = 0; role < COUNT_OF(role_names); role++)
        network->roles[role] = (struct endpoint_role){network, (enum role)role};
    network->capture = capture_create(server, network->from);
    server->box_network = network;
}

static void on_client(void *owner, int client)
{
    const struct endpoint_role *endpoint_role = owner;
    struct box_network *network = endpoint_role->network;

    connection_start_from(network->server, client, endpoint_role->role,
                          netns_helper_identify(network->helper, client, network->from));
}

static bool take_listener(struct box_network *network, struct cursor role, int fd)
{
    /* A credential is demanded where the box shares our loopback. Elsewhere its ports are not ours to dial.
     */
    if (network->server->settings.demands_credential)
        server_reserve_port(network->server, socket_local_port(fd));
    if (cursor_skip(&role, "forward "))
        return capture_forward(network->capture, fd, role);
    for (size_t i = 0; i < COUNT_OF(role_names); i++) {
        if (cursor_equals(role, role_names[i])) {
            listener_start_service(network->server, fd, on_client, &network->roles[i]);
            return true;
        }
    }
    return false;
}

static void take_helper(struct box_network *network, int fd)
{
    network->helper = netns_helper_start(network->server, fd);
    capture_follow_rules(network->capture, network->helper);
}

bool box_network_take(struct server *server, struct cursor role, int fd)
{
    if (!server->box_network)
        box_network_begin(server, SOURCE_UNKNOWN, false);

    struct box_network *network = server->box_network;
    if (cursor_equals(role, "dns") && !network->stub)
        network->stub = dns_stub_start(server, network->from.source, network->capture, fd);
    else if (cursor_equals(role, "direct-tcp") || cursor_equals(role, "direct-udp"))
        direct_watch_start(&network->watches, server, network->from.source, network->capture, fd,
                           cursor_ends_with(role, "tcp"));
    else if (cursor_equals(role, "netns-helper") && !network->helper)
        take_helper(network, fd);
    else if (cursor_equals(role, "publish") && network->helper)
        netns_helper_publish(network->helper, fd);
    else
        return take_listener(network, role, fd);
    return true;
}

void box_network_add_online(struct server *server, int init)
{
    for (struct box_network *network = server->box_network; network; network = network->earlier)
        if (network->helper && network->from.source == SOURCE_COMMAND)
            netns_helper_add_online(network->helper, init);
}

void box_network_follow_rules(struct server *server)
{
    uint16_t ports[LOCAL_PORT_LIMIT];
    size_t count = server->box_network ? policy_local_ports(server->policy, ports, COUNT_OF(ports)) : 0;
    struct host loopback = host_literal("127.0.0.1");

    for (struct box_network *network = server->box_network; network; network = network->earlier) {
        if (network->helper)
            capture_follow_rules(network->capture, network->helper);
        for (size_t i = 0; i < count && network->helper; i++) {
            int fd = netns_helper_listen(network->helper, &loopback.address, ports[i]);

            if (fd >= 0)
                listener_start_service(server, fd, on_client, &network->roles[ROLE_LOCAL]);
        }
    }
}

static void stop_draining(evutil_socket_t fd, short what, void *loop)
{
    event_base_loopbreak(loop);
}

/* Runs the loop until it is idle: a command may send a request and end without waiting for the answer. */
static void drain(struct server *server)
{
    struct event *limit = evtimer_new(server->loop, stop_draining, server->loop);
    uint64_t timeout_ms = server->settings.timeout_ms;

    timer_start(limit, timeout_ms < LAST_MOMENTS_MS ? timeout_ms : LAST_MOMENTS_MS);
    event_base_loop(server->loop, EVLOOP_NONBLOCK);
    if (event_base_got_break(server->loop))
        log_unread(server->log, SOURCE_UNKNOWN, "connect", 1);
    event_free(limit);
}

void box_network_finish(struct server *server)
{
    if (server->box_network)
        drain(server);
    for (struct box_network *network; (network = server->box_network); free(network)) {
        server->box_network = network->earlier;
        direct_watch_finish(network->watches);
        dns_stub_free(network->stub);
        capture_free(network->capture);
        netns_helper_free(network->helper);
    }
}
