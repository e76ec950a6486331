#include "proxy/capture/netns_client.h"

#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/ipc/message.h"
#include "lib/net/relay.h"
#include "lib/net/socket.h"
#include "proxy/connection/listener.h"

struct published_connection {
    LIST_ENTRY(published_connection) link;
    struct relay *relay;
    struct traffic traffic;
};

struct netns_helper {
    struct server *server;
    int channel;
    LIST_HEAD(, published_connection) published_connections;
};

struct netns_helper *netns_helper_start(struct server *server, int channel)
{
    struct netns_helper *helper = allocate(sizeof *helper);

    *helper = (struct netns_helper){server, channel};
    return helper;
}

/* The helper never waits for anything, so neither does the loop for long. */
static int ask(struct netns_helper *helper, uint16_t port, const char *listening_address)
{
    if (!MESSAGE_SEND(helper->channel, MESSAGE_SOCKET, with_count("port", port),
                      with_text("listen", listening_address)))
        return -1;
    return message_receive_fd(helper->channel, NETNS_HELPER_TO_PROXY, MESSAGE_SOCKET);
}

/* A non-blocking connection to a port in the box, which may yet be refused; or -1. */
static int connect_inside(struct netns_helper *helper, uint16_t port)
{
    return ask(helper, port, NULL);
}

int netns_helper_listen(struct netns_helper *helper, const struct address *address, uint16_t port)
{
    char text[INET6_ADDRSTRLEN];

    address_format(address, text);
    return ask(helper, port, text);
}

void netns_helper_add_online(struct netns_helper *helper, int init)
{
    MESSAGE_SEND(helper->channel, MESSAGE_ONLINE, with_fd(init));
}

struct provenance netns_helper_identify(struct netns_helper *helper, int client, struct provenance from)
{
    if (!helper || !from.is_offline || !helper->server->tickets.count
        || !MESSAGE_SEND(helper->channel, MESSAGE_CLIENT, with_fd(client)))
        return from;

    struct message answer = message_receive(helper->channel, NETNS_HELPER_TO_PROXY);
    from.is_offline = !json_flag(answer.body, "is_online");
    message_free(&answer);
    return from;
}

static void end_published_connection(void *owner)
{
    struct published_connection *published = owner;

    LIST_REMOVE(published, link);
    relay_free(published->relay);
    free(published);
}

static void on_client(void *owner, int client)
{
    struct netns_helper *helper = owner;
    int inner = connect_inside(helper, socket_local_port(client));

    if (inner < 0) {
        close(client);
        return;
    }

    struct published_connection *published = allocate(sizeof *published);
    LIST_INSERT_HEAD(&helper->published_connections, published, link);
    published->relay = relay_start(helper->server->loop, stream_open(helper->server->loop, client),
                                   stream_open(helper->server->loop, inner), &published->traffic,
                                   end_published_connection, published);
}

void netns_helper_publish(struct netns_helper *helper, int listener)
{
    server_reserve_port(helper->server, socket_local_port(listener));
    listener_start_service(helper->server, listener, on_client, helper);
}

void netns_helper_free(struct netns_helper *helper)
{
    if (!helper)
        return;
    for (struct published_connection *published = LIST_FIRST(&helper->published_connections), *next;
         published; published = next) {
        next = LIST_NEXT(published, link);
        end_published_connection(published);
    }
    close(helper->channel);
    free(helper);
}
