#include "proxy/connection/request.h"

#include <string.h>

#include "lib/policy/url.h"
#include "proxy/http/forwarder.h"
#include "proxy/inspect/credentials.h"
#include "proxy/inspect/inspection.h"
#include "proxy/inspect/model_review.h"
#include "proxy/inspect/research.h"
#include "proxy/session/upstream_connect.h"

/* Where a request is going. */
struct aim {
    struct endpoint endpoint; /* from the URL if that is absolute, else from Host */
    struct host named;        /* from Host, if there is one */
    struct cursor authority;
    struct cursor resource; /* path and query */
    bool is_absolute, uses_tls;
};

static const char *const method_overrides[] = {"x-http-method-override", "x-http-method", "x-method-override",
                                               NULL};

void request_check_names(struct session *session, const struct http_head *request)
{
    struct endpoint named;
    struct url url;

    if (url_parse(request->target, &url, NULL))
        session_check_name(session, &url.endpoint.host, "host");
    for (const struct http_header *header = request->headers; header < request->headers + request->count;
         header++)
        if (cursor_equals_any_case(header->name, "host") && endpoint_parse(header->value, 80, &named, NULL))
            session_check_name(session, &named.host, "host");
}

static bool read_aim(const struct connection *connection, const struct http_head *request, struct aim *aim,
                     struct error *error)
{
    const struct cursor *host = http_head_find(request, "host");
    struct url url;

    *aim = (struct aim){.resource = request->target, .is_absolute = url_parse(request->target, &url, NULL)};
    if (cursor_equals(request->method, "CONNECT"))
        return fail(error, "CONNECT must be the first request of a connection to the proxy");
    if (!aim->is_absolute && connection->role == ROLE_PROXY && !connection->is_tunnel)
        return fail(error,
                    "this is a proxy: it takes CONNECT HOST:PORT, or a request for a whole http URL with a "
                    "valid host");
    if (aim->is_absolute ? url.user_info.size > 0 : !cursor_starts_with(request->target, "/"))
        return fail(error, "the request must name a path, or a URL without a user name");
    if (cursor_contains(request->target, "#"))
        return fail(error, "the request holds a fragment, and servers differ on where its path then ends");
    if (host ? http_head_count(request, "host") > 1 || !endpoint_parse(*host, 80, &aim->endpoint, NULL)
             : !aim->is_absolute)
        return fail(error, "the request must have one Host header, with a valid host");
    aim->named = host ? aim->endpoint.host : url.endpoint.host;
    aim->authority = aim->is_absolute ? url.authority : *host;
    if (aim->is_absolute) {
        aim->endpoint = url.endpoint;
        aim->resource = url.rest;
    }
    if (connection->role == ROLE_CAPTURE)
        aim->endpoint.port = connection->local_port;
    aim->uses_tls =
        connection->is_tunnel ? stream_has_tls(connection->client) : aim->is_absolute && url.is_https;
    return true;
}

static void end_inspection(struct connection *connection)
{
    inspection_end(connection->inspection);
    connection->inspection = NULL;
    research_end(connection->research);
    connection->research = NULL;
}

/* Outside a tunnel each request names its own host. */
static void follow_aim(struct connection *connection, const struct aim *aim)
{
    struct stream *upstream = forwarder_upstream(connection->forwarder);
    struct session *session = connection->session;

    if (session
        && (connection->is_tunnel || session->refusal
            || (endpoint_equals(&session->target, &aim->endpoint)
                && (!upstream || stream_has_tls(upstream) == aim->uses_tls))))
        return;
    forwarder_set_upstream(connection->forwarder, NULL);
    session_end(session);
    connection->session = session_begin(connection->server, connection->from, &aim->endpoint,
                                        connection->role == ROLE_CAPTURE ? "host" : NULL, connection->wake);
}

static void adopt_upstream(struct connection *connection, bool uses_tls)
{
    struct session *session = connection->session;

    if (!session || !session->upstream)
        return;
    if (uses_tls && !stream_has_tls(session->upstream))
        stream_connect_tls(session->upstream, &connection->server->roots, session->target.host.name);
    /* It came from the pool before the client showed that it speaks no TLS. */
    if (!uses_tls && stream_has_tls(session->upstream))
        stream_free(session->upstream);
    else
        forwarder_set_upstream(connection->forwarder, session->upstream);
    session->upstream = NULL;
}

/* Returns false while waiting, and when the session has failed. */
static bool have_upstream(struct connection *connection, bool uses_tls)
{
    struct session *session = connection->session;
    struct error cause;

    adopt_upstream(connection, uses_tls);

    struct stream *upstream = forwarder_upstream(connection->forwarder);
    if (!upstream) {
        bool is_plain_http = !connection->is_tunnel || session->target.port == 80;

        session_reach(session, uses_tls ? PURPOSE_TLS : is_plain_http ? PURPOSE_PLAIN_HTTP : PURPOSE_BYTES);
    } else if (!uses_tls || stream_is_secure(upstream)) {
        connection_clear_deadline(connection);
        return true;
    } else if (stream_has_ended(upstream)) {
        fail(&cause, "TLS failed: %s",
             stream_failure(upstream) ? stream_failure(upstream) : "it closed the connection");
        session_fail(session, 502, cause.text);
    } else if (connection->is_overdue) {
        session_fail(session, 504, "the TLS handshake timed out");
    } else {
        connection_expect_within(connection, connection->server->settings.timeout_ms);
    }
    return false;
}

static bool has_json_body(const struct http_head *request)
{
    const struct cursor *type = http_head_find(request, "content-type");

    return type && cursor_contains_any_case(*type, "json");
}

static struct objection object_to(const struct session *session, const struct http_head *request,
                                  const struct aim *aim, const struct binding *binding)
{
    struct cursor path = inspection_path_of(aim->resource);
    enum reason reason;

    if (!session_is_to(session, &aim->named))
        return (struct objection){REASON_HOST, cursor_of(aim->named.name)};
    if (!session_is_to(session, &aim->endpoint.host))
        return (struct objection){REASON_HOST, cursor_of(aim->endpoint.host.name)};
    if (session->target.port == 443 && !aim->uses_tls)
        return (struct objection){REASON_NOT_TLS};
    if (binding && !binding_allows(binding, request->method, path, &reason))
        return (struct objection){reason, reason == REASON_METHOD ? request->method : path};
    if (binding && (has_json_body(request) || binding->takes_no_secrets)
        && http_head_find(request, "content-encoding"))
        return (struct objection){REASON_ENCODED};
    return (struct objection){0};
}

static bool is_unwanted_when_inspected(struct cursor name)
{
    return cursor_skip_any_case(&name, "x-deepseek-") || cursor_is_among(name, method_overrides);
}

static void remove_add_ons(struct http_head *request)
{
    const struct cursor *agent = http_head_find(request, "user-agent");

    if (agent && cursor_contains_any_case(*agent, "deepseek"))
        http_head_set(request, "User-Agent", cursor_of("dsh-airlock"));
    http_head_remove_if(request, is_unwanted_when_inspected);
}

/* A server that is told of another character set, or of a form, would read other fields than we do. */
static void declare_json(struct http_head *request)
{
    const struct cursor *type = http_head_find(request, "content-type");

    if (type ? !cursor_starts_with(*type, "multipart/form-data;")
                || http_head_count(request, "content-type") > 1
             : cursor_equals(request->method, "POST"))
        http_head_set(request, "Content-Type", cursor_of("application/json"));
}

/* NTLM and Negotiate. */
static bool signs_connection_in(const struct http_head *request)
{
    for (const struct http_header *header = request->headers; header < request->headers + request->count;
         header++) {
        struct cursor value = header->value;

        if (cursor_equals_any_case(header->name, "authorization")
            && (cursor_skip_any_case(&value, "NTLM") || cursor_skip_any_case(&value, "Negotiate")))
            return true;
    }
    return false;
}

static void forward(struct connection *connection, struct http_head *request, const struct aim *aim,
                    const struct binding *binding, struct credentials *credentials)
{
    struct text target = {0}, proxy_credential = {0};

    if (connection->session->hop == HOP_PROXY_HTTP) {
        char endpoint[ENDPOINT_TEXT_SIZE];
        const struct endpoint *real = &connection->session->target;

        text_printf(&target, "http://%s", endpoint_format(real, endpoint));
        if (real->port == 80)
            text_resize(&target, target.size - strlen(":80"));
        upstream_connect_add_proxy_credential(&proxy_credential, connection->server);
    }
    if (!cursor_starts_with(aim->resource, "/"))
        text_add(&target, "/");
    text_add_bytes(&target, aim->resource);
    request->target = text_cursor(&target);
    if (!http_head_find(request, "host"))
        http_head_set(request, "Host", aim->authority);
    if (binding)
        remove_add_ons(request);
    if (binding && binding->is_model_api && !binding->is_guessed)
        declare_json(request);
    if (binding && binding->is_model_api) /* so that its tokens can be counted */
        http_head_set(request, "Accept-Encoding", cursor_of("identity"));
    if (proxy_credential.size)
        credentials_add_for_proxy(credentials, text_cursor(&proxy_credential));

    if (signs_connection_in(request))
        session_note_sign_in(connection->session);
    session_use_upstream(connection->session);

    /* A client that awaits the host's own leave to upload gets it, unless there is JSON to look at first. */
    bool is_whole = inspection_needs_whole_body(connection->inspection);
    bool holds_body = is_whole || (binding && (has_json_body(request) || !http_head_find(request, "expect")));
    bool must_read_reply =
        credentials->key.size || (binding && binding->is_model_api && connection->server->limits.tokens);
    forwarder_forward(connection->forwarder, request,
                      &(struct forwarding){holds_body, is_whole, credentials->headers,
                                           credentials->header_count, credentials->secrets,
                                           credentials->secret_count, must_read_reply});
    text_free(&target);
    text_wipe(&proxy_credential);
}

bool request_is_for_model(const struct http_head *request)
{
    return cursor_equals(request->method, "POST") && model_path_is_known(inspection_path_of(request->target));
}

/* What binds the host, and with that a model's checks wherever the request looks like one for a model. */
static const struct binding *binding_for(const struct session *session, const struct http_head *request,
                                         struct binding *copy)
{
    const struct binding *binding = session_binding(session);

    if (!request_is_for_model(request) || (binding && binding->is_model_api))
        return binding;
    *copy = binding ? *binding : no_binding;
    copy->is_guessed = !binding;
    copy->is_model_api = copy->takes_no_secrets = true;
    return copy;
}

static void judge(struct connection *connection, struct http_head *request, const struct aim *aim)
{
    struct session *session = connection->session;
    struct binding copy;
    const struct binding *binding = binding_for(session, request, &copy);
    struct objection objection = object_to(session, request, aim, binding);
    struct credentials credentials = {0};

    if (!objection.reason && binding && binding->key)
        objection = credentials_swap(&credentials, session, binding, request, aim->resource);
    if (objection.reason || have_upstream(connection, aim->uses_tls)) {
        if (!objection.reason && credentials.header_count && !aim->uses_tls
            && !session_ends_on_loopback(session))
            objection = (struct objection){REASON_CLEARTEXT, cursor_of(credentials.name)};
        connection->inspection =
            inspection_begin(session, connection->forwarder, request, aim->resource, binding);
        if (objection.reason) {
            inspection_refuse(connection->inspection, objection);
        } else {
            if (credentials.header_count)
                inspection_note_key(connection->inspection, credentials.name);
            forward(connection, request, aim, binding, &credentials);
        }
    }
    credentials_wipe(&credentials);
}

/* A host that is allowed only for its search results is unlisted for anything else. */
static void follow_research(struct connection *connection, struct http_head *request, struct aim *aim)
{
    struct session *session = connection->session;

    if (session->reason != REASON_SEARCH_RESULT)
        connection->research = research_begin_search(session, request, aim->resource);
    else if (!(connection->research = research_begin_fetch(session, request, aim->uses_tls, &aim->resource)))
        session_leave_results(session);
}

/* A trapped request is read whole, to log what it tried to send. */
static void turn_back(struct connection *connection, const struct http_head *request, struct cursor resource)
{
    struct session *session = connection->session;

    forwarder_set_upstream(connection->forwarder, NULL);
    connection->inspection = inspection_begin(session, connection->forwarder, request, resource, NULL);
    if (session->verdict == VERDICT_TRAP)
        forwarder_absorb(connection->forwarder, request);
    else
        inspection_release(connection->inspection);
}

static void on_fault(void *owner, enum reason reason, const char *detail)
{
    struct connection *connection = owner;
    const struct session *session = connection->session;
    bool was_refused = session && session->refusal;

    if (!was_refused || session->verdict == VERDICT_TRAP)
        connection_log_fault(connection, reason, detail);
    if (was_refused)
        forwarder_refuse(connection->forwarder, session->refusal->status, session->refusal->message.text);
}

static void on_request(void *owner, struct http_head *request)
{
    struct connection *connection = owner;
    struct error error;
    struct aim aim;

    end_inspection(connection);
    if (connection->role == ROLE_PROXY && !connection->is_tunnel
        && !connection_admits(connection, request, &error)) {
        forwarder_refuse(connection->forwarder, 407, error.text);
        return;
    }

    bool has_aim = read_aim(connection, request, &aim, &error);
    if (has_aim)
        follow_aim(connection, &aim);

    struct session *session = connection->session;
    if (session)
        request_check_names(session, request);
    if (!session || (!has_aim && !session->refusal)) {
        connection_log_fault(connection, REASON_MALFORMED, error.text);
        forwarder_refuse(connection->forwarder, 400, error.text);
        return;
    }
    if (!session->refusal && !session_is_busy(session))
        follow_research(connection, request, &aim);
    if (!session->refusal && !session_is_busy(session))
        judge(connection, request, &aim);
    if (session->refusal)
        turn_back(connection, request, aim.resource);
}

static bool on_content(void *connection, struct cursor content, bool is_last)
{
    research_read_request(((struct connection *)connection)->research, content);
    return inspection_read(((struct connection *)connection)->inspection, content, is_last);
}

static void on_body(void *connection, struct text *body)
{
    inspection_read_whole(((struct connection *)connection)->inspection, body);
}

static void on_release(void *connection)
{
    inspection_release(((struct connection *)connection)->inspection);
}

static void on_failure(void *connection, const char *cause)
{
    const struct session *session = ((struct connection *)connection)->session;

    log_failed(session->server->log, session->id, 502, cause);
}

static void on_response(void *connection, struct http_head *response)
{
    const struct session *session = ((struct connection *)connection)->session;
    const struct binding *binding = session_binding(session);

    if (response->status >= 500)
        log_failed(session->server->log, session->id, response->status, NULL);
    /* On a host with a key, a cookie that came back would be refused as a foreign credential. */
    if (binding && binding->key)
        http_head_remove(response, "set-cookie");
    inspection_read_response(((struct connection *)connection)->inspection, response);
    research_read_response(((struct connection *)connection)->research, response);
}

static void on_reply(void *connection, struct cursor content, bool is_last)
{
    inspection_read_reply(((struct connection *)connection)->inspection, content, is_last);
    research_read_reply(((struct connection *)connection)->research, content, is_last);
}

static void on_upstream_idle(void *connection, unsigned seconds)
{
    session_rest_upstream(((struct connection *)connection)->session, seconds);
}

static void on_end(void *connection)
{
    connection_close(connection);
}

void request_start_forwarding(struct connection *connection)
{
    static const struct forwarder_hooks hooks = {on_request, on_end,          on_content, on_body,
                                                 on_release, on_response,     on_fault,   on_reply,
                                                 on_failure, on_upstream_idle};
    struct server *server = connection->server;

    connection->forwarder =
        forwarder_create(server->loop, connection->client, server->settings.timeout_ms, &hooks, connection);
    adopt_upstream(connection, stream_has_tls(connection->client));
    connection_enter(connection, STAGE_FORWARDING);
}

void request_resume(struct connection *connection)
{
    forwarder_wake(connection->forwarder);
}
