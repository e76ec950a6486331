#include "proxy/session/preconnect.h"

#include "lib/base/memory.h"
#include "lib/net/timer.h"
#include "lib/policy/url.h"
#include "proxy/session/session.h"

struct preconnect {
    struct session *session;
    struct event *change, *deadline;
};

void preconnect_stop(struct server *server)
{
    struct preconnect *preconnect = server->preconnect;

    if (!preconnect)
        return;
    session_end(preconnect->session);
    event_free(preconnect->change);
    event_free(preconnect->deadline);
    free(preconnect);
    server->preconnect = NULL;
}

static void advance(void *owner)
{
    struct server *server = owner;
    struct session *session = server->preconnect->session;
    struct stream *upstream = session->upstream;

    if (!upstream || stream_is_secure(upstream) || stream_has_ended(upstream)) {
        preconnect_stop(server);
    } else if (!stream_has_tls(upstream)) {
        stream_watch(upstream, advance, server);
        stream_connect_tls(upstream, &server->roots, session->target.host.name);
        timer_start(server->preconnect->deadline, server->settings.timeout_ms);
    }
}

static void on_change(evutil_socket_t fd, short what, void *server)
{
    advance(server);
}

static void on_deadline(evutil_socket_t fd, short what, void *server)
{
    preconnect_stop(server);
}

void preconnect_start(struct server *server)
{
    struct url model;

    if (!url_parse(cursor_of(server->settings.model_url), &model, NULL) || !model.is_https
        || policy_decide(server->policy, &model.endpoint.host, model.endpoint.port).verdict != VERDICT_ALLOW
        || !policy_binding(server->policy, &model.endpoint.host, model.endpoint.port))
        return;

    struct preconnect *preconnect = server->preconnect = allocate(sizeof *preconnect);
    preconnect->change = evtimer_new(server->loop, on_change, server);
    preconnect->deadline = evtimer_new(server->loop, on_deadline, server);
    preconnect->session = session_begin(server, (struct provenance){SOURCE_DSH}, &model.endpoint,
                                        "preconnect", preconnect->change);
    session_reach(preconnect->session, PURPOSE_TLS);
}
