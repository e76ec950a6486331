#include "proxy/connection/connection.h"

#include "lib/base/memory.h"
#include "lib/keys/placeholders.h"
#include "lib/net/relay.h"
#include "lib/net/socket.h"
#include "lib/net/timer.h"
#include "proxy/connection/recheck.h"
#include "proxy/connection/request.h"
#include "proxy/connection/tunnel.h"
#include "proxy/http/forwarder.h"
#include "proxy/inspect/inspection.h"
#include "proxy/inspect/research.h"

/* Closing on a client that is still sending would reset the connection, and lose our answer. */
enum { LINGER_MS = 5000 };

void connection_clear_deadline(struct connection *connection)
{
    event_del(connection->timer);
    connection->is_overdue = false;
}

void connection_enter(struct connection *connection, enum connection_stage stage)
{
    connection->stage = stage;
    if (stage == STAGE_JOINING)
        connection->session->is_relayed = true;
    connection_clear_deadline(connection);
}

void connection_expect_within(struct connection *connection, uint64_t ms)
{
    if (!evtimer_pending(connection->timer, NULL))
        timer_start(connection->timer, ms);
}

static void end_business(struct connection *connection)
{
    inspection_end(connection->inspection);
    research_end(connection->research);
    if (connection->forwarder && connection->session && !connection->session->upstream)
        connection->session->upstream = forwarder_take_upstream(connection->forwarder);
    forwarder_free(connection->forwarder);
    relay_free(connection->relay);
    session_end(connection->session);
    connection->inspection = NULL;
    connection->research = NULL;
    connection->forwarder = NULL;
    connection->relay = NULL;
    connection->session = NULL;
}

static void free_timers(struct connection *connection)
{
    if (!connection->wake)
        return;
    event_free(connection->wake);
    event_free(connection->timer);
    connection->wake = connection->timer = NULL;
}

void connection_free(struct connection *connection)
{
    end_business(connection);
    stream_free(connection->client);
    free_timers(connection);
    recheck_pass_over(connection->server->recheck, connection);
    LIST_REMOVE(connection, link);
    connection->server->connection_count--;
    free(connection);
}

void connection_close(struct connection *connection)
{
    end_business(connection);
    connection_enter(connection, connection->client ? STAGE_CLOSING : STAGE_CLOSED);
    timer_fire(connection->wake);
    if (connection->client) {
        connection_watch(connection, connection->client);
        stream_end(connection->client);
    }
}

static void on_relay_end(void *connection)
{
    connection_free(connection);
}

void connection_relay(struct connection *connection)
{
    struct session *session = connection->session;

    connection->relay = relay_start(connection->server->loop, connection->client, session->upstream,
                                    &session->traffic, on_relay_end, connection);
    connection->client = session->upstream = NULL;
    connection->stage = STAGE_RELAYING;
    session->change = NULL;
    free_timers(connection);
}

void connection_refuse(struct connection *connection, unsigned status, const char *message)
{
    struct text words = {0};

    answer_add_refusal(&words, status, message, false);
    stream_write(connection->client, text_cursor(&words));
    text_free(&words);
    connection_close(connection);
}

void connection_log_fault(struct connection *connection, enum reason reason, const char *detail)
{
    struct server *server = connection->server;

    if (connection->session && connection->is_tunnel)
        session_overrule(connection->session, reason, detail);
    else
        BEST_EFFORT(log_connect(server->log,
                                &(struct log_verdict){++server->last_id, VERDICT_DENY, .reason = reason,
                                                      .detail = detail, .source = connection->from.source}));
}

static bool holds_ticket(const struct server *server, const struct cursor *header)
{
    struct text given = {0};
    bool holds = secret_read_credential(header, &given) && table_get(&server->tickets, text_cursor(&given));

    text_free(&given);
    return holds;
}

bool connection_admits(struct connection *connection, const struct http_head *request, struct error *error)
{
    const struct server_settings *settings = &connection->server->settings;
    const struct cursor *header = http_head_find(request, "proxy-authorization");

    if (connection->from.source == SOURCE_COMMAND && holds_ticket(connection->server, header)) {
        connection->from.is_offline = false;
        return true;
    }
    if (!settings->demands_credential || secret_admits(settings->secret, header))
        return true;
    fail(error, "this proxy demands a credential; use the proxy URL from %s",
         settings->is_standalone ? "airlock-proxy env" : "HTTPS_PROXY");
    connection_log_fault(connection, REASON_PROXY_CREDENTIAL, error->text);
    return false;
}

static void linger(struct connection *connection)
{
    struct stream *client = connection->client;
    bool cannot_be_told = stream_has_tls(client) && !stream_is_secure(client);

    stream_consume(client, stream_input(client).size);
    if (connection->is_overdue || cannot_be_told || (stream_has_ended(client) && stream_backlog(client) == 0))
        connection_enter(connection, STAGE_CLOSED);
    else if (stream_backlog(client) == 0)
        connection_expect_within(connection, LINGER_MS);
}

static void leave_to_relay(struct connection *connection)
{
}

static void advance(void *owner)
{
    static void (*const steps[])(struct connection *) = {
        [STAGE_GREETING] = tunnel_greet,   [STAGE_OPENING] = tunnel_open,
        [STAGE_SNIFFING] = tunnel_sniff,   [STAGE_JOINING] = tunnel_join,
        [STAGE_RELAYING] = leave_to_relay, [STAGE_FORWARDING] = request_resume,
        [STAGE_CLOSING] = linger,
    };
    struct connection *connection = owner;

    while (connection->stage != STAGE_CLOSED) {
        enum connection_stage before = connection->stage;

        steps[before](connection);
        if (connection->stage == before)
            return;
    }
    connection_free(connection);
}

void connection_watch(struct connection *connection, struct stream *stream)
{
    stream_watch(stream, advance, connection);
}

static void on_wake(evutil_socket_t fd, short what, void *connection)
{
    advance(connection);
}

static void on_deadline(evutil_socket_t fd, short what, void *connection)
{
    ((struct connection *)connection)->is_overdue = true;
    advance(connection);
}

static struct connection *create(struct server *server, struct stream *client)
{
    struct connection *connection = allocate(sizeof *connection);

    *connection = (struct connection){.server = server,
                                      .client = client,
                                      .wake = evtimer_new(server->loop, on_wake, connection),
                                      .timer = evtimer_new(server->loop, on_deadline, connection)};
    LIST_INSERT_HEAD(&server->connections, connection, link);
    server->connection_count++;
    return connection;
}

void connection_start(struct server *server, int fd, enum role role)
{
    connection_start_from(server, fd, role, (struct provenance){0});
}

static struct connection *accept_client(struct server *server, int fd, enum role role, struct provenance from)
{
    struct connection *connection = create(server, stream_open(server->loop, fd));

    connection->role = role;
    connection->from = from;
    connection->local_port = role == ROLE_PROXY ? 0 : socket_local_port(fd);
    connection_watch(connection, connection->client);
    return connection;
}

void connection_start_from(struct server *server, int fd, enum role role, struct provenance from)
{
    advance(accept_client(server, fd, role, from));
}

void connection_start_to(struct server *server, int fd, const struct endpoint *target, struct provenance from)
{
    struct connection *connection = accept_client(server, fd, ROLE_CAPTURE, from);

    tunnel_begin(connection, target, "listener");
    advance(connection);
}

void connection_close_client(struct server *server, struct stream *client)
{
    connection_close(create(server, client));
}

/* It has a connection from the pool, and the new rules would pass the client's bytes into that unread. */
static bool would_relay_into_tls(const struct session *session)
{
    return session->upstream && stream_has_tls(session->upstream) && !tunnel_must_be_read(session);
}

void connection_reconsider(struct connection *connection)
{
    struct session *session = connection->session;
    bool is_unread = connection->stage == STAGE_JOINING || connection->stage == STAGE_RELAYING;

    if (!session)
        return;
    if (!session_reconsider(session) || would_relay_into_tls(session)) {
        connection_free(connection);
    } else if (is_unread && tunnel_must_be_read(session)) {
        session_overrule(session, REASON_NOW_INSPECTED,
                         "closed because the rules now check each request to this host");
        connection_free(connection);
    }
}
