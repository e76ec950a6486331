#include "proxy/cli/limit_link.h"

#include <unistd.h>

#include "lib/process/process.h"
#include "proxy/connection/connection.h"
#include "proxy/console/service.h"
#include "proxy/session/run_limits.h"
#include "proxy/ui_proxy/ui_client.h"

enum { ACTIVITY_PERIOD_US = 250 * 1000 };

static void close_link(struct limit_link *link)
{
    int channel = event_get_fd(link->readable);

    event_free(link->readable);
    event_free(link->timer);
    close(channel);
    link->readable = link->timer = NULL;
}

static void on_message(evutil_socket_t channel, short what, void *owner)
{
    struct limit_link *link = owner;
    struct message message = message_receive(channel, LIMITER_TO_PROXY);

    if (message.type)
        run_limits_tell_agent(link->server, json_string(message.body, "name"),
                              cursor_of(json_string(message.body, "text")));
    else
        close_link(link);
    message_free(&message);
}

/* Changes with each new connection, and each byte. */
static uint64_t mark_traffic(const struct server *server)
{
    uint64_t mark = server->last_id;
    const struct connection *connection;

    LIST_FOREACH (connection, &server->connections, link)
        if (connection->session)
            mark += connection->session->traffic.sent + connection->session->traffic.received;
    return mark;
}

static void on_timer(evutil_socket_t none, short what, void *owner)
{
    struct limit_link *link = owner;
    uint64_t mark = mark_traffic(link->server);

    if (mark != link->traffic_mark || (link->console && link->console->client_count)
        || (link->ui_proxy && link->ui_proxy->ui_client_count))
        MESSAGE_SEND(event_get_fd(link->readable), MESSAGE_ACTIVE);
    link->traffic_mark = mark;
}

void limit_link_start(struct limit_link *link, struct server *server, struct message *limits)
{
    limit_link_stop(link);
    server->limits.tokens = json_count(limits->body, "tokens");
    link->server = server;
    link->readable = event_new(server->loop, message_take_fd(limits), EV_READ | EV_PERSIST, on_message, link);
    link->timer = event_new(server->loop, -1, EV_PERSIST, on_timer, link);
    event_add(link->readable, NULL);
    if (json_flag(limits->body, "tells_activity"))
        event_add(link->timer, &(struct timeval){.tv_usec = ACTIVITY_PERIOD_US});
}

void limit_link_stop(struct limit_link *link)
{
    while (link->readable && descriptor_is_ready(event_get_fd(link->readable), 0))
        on_message(event_get_fd(link->readable), EV_READ, link);
    if (link->readable)
        close_link(link);
}
