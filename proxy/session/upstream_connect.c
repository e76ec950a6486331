#include "proxy/session/upstream_connect.h"

#include <errno.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/net/resolver.h"
#include "lib/net/timer.h"
#include "lib/wire/http_head.h"

struct upstream_connect {
    struct server *server;
    struct upstream_connect_plan plan;
    struct text connect_request; /* for a company proxy */
    struct event *beginning, *deadline;
    struct lookup *lookup;
    struct dial *dial;
    struct stream *stream;
    struct address address;
};

static void give_up(struct upstream_connect *connector, unsigned status, const char *what, const char *cause)
{
    char hop[ENDPOINT_TEXT_SIZE];
    struct error failure;

    fail(&failure, "%s %s%s: %s", what, connector->plan.beyond ? "the company proxy " : "",
         endpoint_format(&connector->plan.first_hop, hop), cause);
    connector->plan.on_done(connector->plan.owner, NULL, NULL, status, failure.text);
}

static void arrive(struct upstream_connect *connector)
{
    struct stream *stream = connector->stream;
    struct address address = connector->address;

    connector->stream = NULL;
    stream_watch(stream, NULL, NULL);
    connector->plan.on_done(connector->plan.owner, stream, &address, 0, NULL);
}

static void on_proxy_answer(void *owner)
{
    struct upstream_connect *connector = owner;
    struct http_head answer;
    struct error error;
    enum parse_result result = http_parse_response(stream_input(connector->stream), &answer, &error);

    if (result == PARSE_DONE && answer.status / 100 == 2) {
        stream_consume(connector->stream, answer.size);
        arrive(connector);
        return;
    }
    if (result == PARSE_DONE)
        fail(&error, "it answered %u%s", answer.status,
             answer.status == 407 ? "; check the user name and password in its URL" : "");
    else if (result == PARSE_INCOMPLETE && stream_has_ended(connector->stream))
        fail(&error, "it closed the connection");
    else if (result == PARSE_INCOMPLETE)
        return;
    give_up(connector, 502, "no tunnel through", error.text);
}

static void on_dialled(void *owner, int fd, const struct address *address, int cause)
{
    struct upstream_connect *connector = owner;

    if (fd < 0) {
        give_up(connector,
                cause == ETIMEDOUT                       ? 504
                    : cause == EMFILE || cause == ENFILE ? 503
                                                         : 502,
                "cannot connect to", strerror(cause));
        return;
    }
    connector->address = *address;
    connector->stream = stream_open(connector->server->loop, fd);
    dial_free(connector->dial);
    connector->dial = NULL;
    if (!connector->plan.beyond) {
        arrive(connector);
        return;
    }
    stream_watch(connector->stream, on_proxy_answer, connector);
    stream_write(connector->stream, text_cursor(&connector->connect_request));
    stream_flush(connector->stream);
}

static void on_resolved(void *owner, const struct resolution *resolution)
{
    struct upstream_connect *connector = owner;
    const struct upstream_connect_plan *plan = &connector->plan;

    connector->lookup = NULL;
    if (!plan->approve(plan->owner, resolution, plan->first_hop.port))
        plan->on_done(plan->owner, NULL, NULL, 0, NULL);
    else if (resolution->failure)
        give_up(connector, 502, "cannot resolve", resolution->failure);
    else
        connector->dial = dial_start(connector->server->loop, &resolution->addresses, plan->first_hop.port,
                                     on_dialled, connector);
}

static void on_beginning(evutil_socket_t fd, short what, void *owner)
{
    struct upstream_connect *connector = owner;
    const struct upstream_connect_plan *plan = &connector->plan;

    if (plan->may_begin(plan->owner))
        connector->lookup =
            resolver_look_up(connector->server->resolver, &plan->first_hop.host, on_resolved, connector);
    else
        plan->on_done(plan->owner, NULL, NULL, 0, NULL);
}

static void on_deadline(evutil_socket_t fd, short what, void *owner)
{
    struct upstream_connect *connector = owner;

    give_up(connector, 504, connector->lookup ? "cannot resolve" : "cannot connect to", "timed out");
}

void upstream_connect_add_proxy_credential(struct text *value, const struct server *server)
{
    const char *credential = policy_upstream(server->policy)->proxy_credential;

    if (credential) {
        text_add(value, "Basic ");
        text_add_base64(value, cursor_of(credential));
    }
}

static void write_connect_request(struct upstream_connect *connector)
{
    struct text credential = {0};
    char target[ENDPOINT_TEXT_SIZE];

    endpoint_format(connector->plan.beyond, target);
    upstream_connect_add_proxy_credential(&credential, connector->server);
    text_printf(&connector->connect_request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", target, target);
    if (credential.size)
        text_printf(&connector->connect_request, "Proxy-Authorization: %s\r\n", credential.data);
    text_add(&connector->connect_request, "\r\n");
    text_wipe(&credential);
}

struct upstream_connect *upstream_connect_start(struct server *server,
                                                const struct upstream_connect_plan *plan)
{
    struct upstream_connect *connector = allocate(sizeof *connector);

    connector->server = server;
    connector->plan = *plan;
    connector->deadline = evtimer_new(server->loop, on_deadline, connector);
    timer_start(connector->deadline, server->settings.timeout_ms);
    if (plan->beyond)
        write_connect_request(connector);
    connector->beginning = evtimer_new(server->loop, on_beginning, connector);
    timer_fire(connector->beginning);
    return connector;
}

void upstream_connect_free(struct upstream_connect *connector)
{
    if (!connector)
        return;
    lookup_cancel(connector->lookup);
    dial_free(connector->dial);
    stream_free(connector->stream);
    event_free(connector->beginning);
    event_free(connector->deadline);
    text_wipe(&connector->connect_request);
    free(connector);
}
