#include "proxy/connection/tunnel.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/wire/client_hello.h"
#include "proxy/connection/request.h"
#include "proxy/http/answer.h"
#include "proxy/session/refusal_notes.h"
#include "proxy/session/run_limits.h"
#include "proxy/session/waits.h"

enum { PORT_HTTP = 80, PORT_HTTPS = 443, FIRST_HEAD_MS = 1000 };

/* RFC 8446 section 6: a fatal access_denied. */
static const struct cursor tls_refusal = {"\x15\x03\x03\x00\x02\x02\x31", 7};
/* And a fatal no_application_protocol. */
static const struct cursor tls_no_protocol = {"\x15\x03\x03\x00\x02\x02\x78", 7};

void tunnel_begin(struct connection *connection, const struct endpoint *target, const char *via)
{
    connection->is_tunnel = true;
    connection->session = session_begin(connection->server, connection->from, target, via, connection->wake);
    connection_enter(connection, STAGE_OPENING);
}

static void refuse_fault(struct connection *connection, unsigned status, enum reason reason,
                         const char *detail)
{
    connection_log_fault(connection, reason, detail);
    connection_refuse(connection, status, detail);
}

static void refuse_tls(struct connection *connection, enum reason reason, const char *detail)
{
    connection_log_fault(connection, reason, detail);
    stream_write(connection->client, tls_refusal);
    connection_close(connection);
}

static void wait_for_client(struct connection *connection)
{
    struct stream *client = connection->client;

    if (stream_has_ended(client) && stream_input(client).size == 0)
        connection_close(connection);
    else if (stream_has_ended(client))
        refuse_fault(connection, 400, REASON_MALFORMED,
                     "the client stopped in the middle of its first message");
    else if (connection->is_overdue)
        refuse_fault(connection, 408, REASON_TIMEOUT, "the client sent no whole first message in time");
    else
        connection_expect_within(connection, connection->server->settings.timeout_ms);
}

/* Waits, or refuses, where it returns false. */
static bool read_hello(struct connection *connection, struct client_hello *hello)
{
    enum parse_result result = client_hello_parse(stream_input(connection->client), hello);

    if (result == PARSE_INCOMPLETE)
        wait_for_client(connection);
    else if (result == PARSE_TOO_LARGE)
        refuse_tls(connection, REASON_TOO_LARGE, "the TLS hello is larger than 64 KiB");
    else if (result == PARSE_MALFORMED)
        refuse_tls(connection, REASON_MALFORMED, "the TLS hello is malformed");
    return result == PARSE_DONE;
}

static bool starts_like_tls(struct cursor input)
{
    return cursor_equals(input, "\x16") || cursor_starts_with(input, "\x16\x03");
}

static bool asks_for_notes(const struct connection *connection, const struct http_head *request)
{
    return connection->from.source == SOURCE_DSH
        && (cursor_equals(request->target, REFUSAL_NOTES_PATH)
            || cursor_equals(request->target, TOOL_LIMIT_PATH));
}

static void send_notes(struct connection *connection, const struct http_head *request)
{
    const struct cursor *limit = http_head_find(request, TOOL_LIMIT_HEADER);
    struct text notes = {0}, answer = {0};

    if (limit)
        run_limits_log_tool(connection->server, *limit);
    else
        refusal_notes_take(connection->server, &notes);
    answer_add(&answer, &(struct answer){200, "application/json", .body = text_cursor(&notes)});
    stream_write(connection->client, text_cursor(&answer));
    connection_close(connection);
    text_free(&notes);
    text_free(&answer);
}

/* dsh's plugins keep connections to two services here, which its commands may not use. */
static bool is_claimed(const struct connection *connection, const struct http_head *request)
{
    const struct server *server = connection->server;
    const struct connect_handler *handler = &server->connect_handler;

    if (connection->from.source == SOURCE_COMMAND || server->settings.is_standalone)
        return false;
    return waits_claim(server->waits, request, connection->client)
        || (handler->claim && handler->claim(handler->owner, request, connection->client));
}

/* The forwarder reads all other requests, and refuses the malformed ones. */
static void greet_proxy_client(struct connection *connection)
{
    struct http_head request;
    struct endpoint target;
    struct error error;
    enum parse_result result = http_parse_request(stream_input(connection->client), &request, &error);

    if (result == PARSE_INCOMPLETE) {
        wait_for_client(connection);
    } else if (result != PARSE_DONE
               || !(cursor_equals(request.method, "CONNECT") || asks_for_notes(connection, &request))) {
        request_start_forwarding(connection);
    } else if (!connection_admits(connection, &request, &error)) {
        connection_refuse(connection, 407, error.text);
    } else if (asks_for_notes(connection, &request)) {
        send_notes(connection, &request);
    } else if (is_claimed(connection, &request)) {
        connection->client = NULL;
        connection_close(connection);
    } else if (!endpoint_parse(request.target, 0, &target, NULL)) {
        refuse_fault(connection, 400, REASON_MALFORMED,
                     "CONNECT needs HOST:PORT, with a host name in plain ASCII or an address");
    } else {
        stream_consume(connection->client, request.size);
        tunnel_begin(connection, &target, NULL);
    }
}

static void greet_captured_client(struct connection *connection)
{
    struct cursor input = stream_input(connection->client);
    struct client_hello hello;

    if (cursor_is_empty(&input) && stream_has_ended(connection->client))
        refuse_fault(connection, 400, REASON_MALFORMED,
                     "the client ignored the proxy, and closed the connection without sending anything");
    else if (cursor_is_empty(&input))
        wait_for_client(connection);
    else if (!starts_like_tls(input))
        request_start_forwarding(connection);
    else if (!read_hello(connection, &hello))
        return;
    else if (!hello.has_name)
        refuse_tls(connection, REASON_SNI, "the client ignored the proxy, and its TLS hello names no host");
    else
        tunnel_begin(connection, &(struct endpoint){hello.name, connection->local_port}, "sni");
}

/* A local listener stands for loopback under whichever name the rules give it. */
static void greet_local_client(struct connection *connection)
{
    static const char *const names[] = {"localhost", "127.0.0.1", "::1", "localhost" /* to be refused */};
    struct endpoint target = {.port = connection->local_port};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        target.host = host_literal(names[i]);
        if (policy_decide(connection->server->policy, &target.host, target.port).reason != REASON_UNLISTED)
            break;
    }
    tunnel_begin(connection, &target, NULL);
}

void tunnel_greet(struct connection *connection)
{
    if (connection->role == ROLE_PROXY)
        greet_proxy_client(connection);
    else if (connection->role == ROLE_CAPTURE)
        greet_captured_client(connection);
    else
        greet_local_client(connection);
}

void tunnel_open(struct connection *connection)
{
    struct session *session = connection->session;
    bool answers_here = session->verdict != VERDICT_TRAP && !connection->server->settings.explains_in_tunnel;

    if (stream_failure(connection->client)
        || (session->waiter.is_waiting && stream_has_ended(connection->client))) {
        connection_close(connection);
    } else if (session_is_busy(session)) {
        return;
    } else if (!session->refusal && !session->upstream && session->reason != REASON_SEARCH_RESULT) {
        /* A search result's host learns of a connection only once its request has passed. */
        session_reach(session,
                      session->target.port == PORT_HTTP  ? PURPOSE_PLAIN_HTTP
                          : tunnel_must_be_read(session) ? PURPOSE_TLS
                                                         : PURPOSE_BYTES);
    } else if (session->refusal && connection->role == ROLE_PROXY && answers_here) {
        connection_refuse(connection, session->refusal->status, session->refusal->message.text);
    } else {
        if (connection->role == ROLE_PROXY)
            stream_write(connection->client, cursor_of("HTTP/1.1 200 Connection established\r\n\r\n"));
        stream_flush(connection->client);
        if (session->upstream)
            connection_watch(connection, session->upstream);
        connection_enter(connection, STAGE_SNIFFING);
    }
}

bool tunnel_must_be_read(const struct session *session)
{
    return session->target.port == PORT_HTTP || session->reason == REASON_SEARCH_RESULT
        || session_binding(session);
}

static bool is_relayed(const struct session *session)
{
    return !session->refusal && !tunnel_must_be_read(session);
}

static void meet_tls(struct connection *connection)
{
    struct session *session = connection->session;
    const struct host *target = &session->target.host;
    struct client_hello hello;

    if (!read_hello(connection, &hello))
        return;
    if (hello.has_name)
        session_check_name(session, &hello.name, "sni");

    /* TLS has no way to name an address, and a client that dials one for localhost names nothing. */
    bool names_target = hello.has_name ? session_is_to(session, &hello.name)
                                       : target->is_address || host_is_localhost(target);
    if (!session->refusal && !names_target) {
        refuse_tls(connection, REASON_SNI, hello.has_name ? hello.name.name : "no host");
    } else if (!session->refusal && session->target.port == PORT_HTTP) {
        refuse_tls(connection, REASON_NOT_HTTP, "port 80 carries plain HTTP only");
    } else if (is_relayed(session)) {
        connection_enter(connection, STAGE_JOINING);
    } else if (!session->refusal && hello.needs_http2) {
        connection_log_fault(connection, REASON_HTTP2, NULL);
        stream_write(connection->client, tls_no_protocol);
        connection_close(connection);
    } else {
        const char *unnamed = connection->role == ROLE_LOCAL ? "127.0.0.1" : target->name;

        stream_accept_tls(connection->client, connection->server->settings.authority,
                          hello.has_name ? hello.name.name : unnamed, hello.takes_tls12);
        request_start_forwarding(connection);
    }
}

static bool is_method_byte(uint8_t byte)
{
    return isupper(byte);
}

/* Whether the bytes are, or may yet be, an HTTP request. If they name a trapped host, the session is trapped.
 */
static enum parse_result look_for_http(struct connection *connection, bool *is_for_model)
{
    struct cursor input = stream_input(connection->client);
    struct http_head request;
    enum parse_result result = http_parse_request(input, &request, NULL);

    if (result == PARSE_DONE)
        request_check_names(connection->session, &request);
    *is_for_model = result == PARSE_DONE && request_is_for_model(&request);
    if (result != PARSE_INCOMPLETE)
        return result;

    bool may_be_http = cursor_take_while(&input, is_method_byte).size
        && (cursor_is_empty(&input) || cursor_equals(input, " ") || cursor_starts_with(input, " /"));
    return may_be_http && !connection->is_overdue && !stream_has_ended(connection->client) ? result
                                                                                           : PARSE_MALFORMED;
}

static void meet_other_protocol(struct connection *connection)
{
    struct session *session = connection->session;
    bool is_for_model;

    if (look_for_http(connection, &is_for_model) == PARSE_INCOMPLETE) {
        connection_expect_within(connection, FIRST_HEAD_MS);
    } else if (session->refusal || is_for_model) {
        request_start_forwarding(connection);
    } else if (session->target.port == PORT_HTTPS) {
        session_overrule(session, REASON_NOT_TLS, NULL);
        connection_refuse(connection, session->refusal->status, session->refusal->message.text);
    } else {
        connection_enter(connection, STAGE_JOINING);
    }
}

/* On a port of its own the server may speak first, and the client need never speak. */
static void let_server_speak(struct connection *connection)
{
    struct stream *upstream = connection->session->upstream;

    stream_pipe(upstream, connection->client);
    if (stream_has_ended(upstream) && stream_input(upstream).size == 0)
        stream_end(connection->client);
    if (stream_has_ended(connection->client))
        connection_enter(connection, STAGE_JOINING);
}

static void refuse_http2(struct connection *connection)
{
    struct session *session = connection->session;

    session_overrule(session, REASON_HTTP2, NULL);
    connection_refuse(connection, session->refusal->status, session->refusal->message.text);
}

/* A client that waits for its server's greeting would wait in vain, and could not read our explanation. */
static void wait_for_refused_client(struct connection *connection)
{
    if (connection->is_overdue || stream_has_ended(connection->client))
        connection_close(connection);
    else
        connection_expect_within(connection, FIRST_HEAD_MS);
}

void tunnel_sniff(struct connection *connection)
{
    struct session *session = connection->session;
    struct cursor input = stream_input(connection->client);

    if (cursor_is_empty(&input) && is_relayed(session) && session->target.port != PORT_HTTPS)
        let_server_speak(connection);
    else if (cursor_is_empty(&input) && session->refusal && connection->role != ROLE_PROXY)
        wait_for_refused_client(connection);
    else if (cursor_is_empty(&input))
        wait_for_client(connection);
    else if (starts_like_tls(input))
        meet_tls(connection);
    else if (is_relayed(session))
        meet_other_protocol(connection);
    else if (!session->refusal && cursor_starts_with(input, "PRI * HTTP/2.0"))
        refuse_http2(connection);
    else
        request_start_forwarding(connection);
}

static bool is_drained(const struct stream *stream)
{
    return stream_input(stream).size == 0 && stream_backlog(stream) == 0;
}

void tunnel_join(struct connection *connection)
{
    struct session *session = connection->session;

    stream_pipe(connection->client, session->upstream);
    stream_pipe(session->upstream, connection->client);
    if (is_drained(connection->client) && is_drained(session->upstream))
        connection_relay(connection);
}
