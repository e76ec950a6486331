/* One client's business with one host, and one `id` in the log: the verdict, each later finding, the way to
 * the host, and the bytes exchanged. No verdict changes, and nothing is looked up or dialled, except here.
 * A finding that comes after bytes were exchanged closes the id, and goes under a new one. */
#pragma once

#include <time.h>

#include "lib/net/stream.h"
#include "proxy/session/explanation.h"
#include "proxy/session/questions.h"

/* Where a client stands. Two bytes, since every open tunnel has it. */
struct provenance {
    uint8_t source;  /* an enum source */
    bool is_offline; /* nothing is allowed it */
};

/* Others only read it, but for taking `upstream`, giving it back, and setting `is_relayed` and
 * `has_spent_fetch`. */
struct session {
    struct server *server;
    uint64_t id, started_ms;
    uint64_t ticket; /* of the record that allows it, until that is known to be written */
    struct endpoint target;
    const char *via;
    enum verdict verdict;
    enum reason reason;
    bool was_granted;     /* by the user, for this connection */
    bool is_past_results; /* it has had another reason, so being a search result's host no longer counts */
    bool has_spent_fetch; /* on a search result, for the request that is about to be sent */
    struct provenance from;
    struct explanation *refusal; /* set unless it is allowed and, so far, reachable */

    struct waiter waiter;
    struct upstream_connect *connector;
    struct stream *upstream;
    enum { HOP_DIRECT, HOP_DETOUR, HOP_PROXY_TUNNEL, HOP_PROXY_HTTP } hop;
    bool is_connected;
    bool is_relayed;        /* the client's bytes pass unread */
    struct address address; /* of the hop, once connected */
    bool is_signed_in;      /* the host may take its connection, and not each request, for the user */
    uint32_t reload_count;  /* the server's, when the host was reached */
    time_t good_until;      /* for another session to use the connection; 0 during a request */
    struct traffic traffic;

    struct event *change;
};

/* Decides and logs, or starts to wait for the user. `via` is as in the log. `change` is fired whenever the
 * session stops being busy. */
struct session *session_begin(struct server *server, struct provenance from, const struct endpoint *target,
                              const char *via, struct event *change);
/* Logs `close`, and leaves `upstream` in the pool if it is fit for that. Whatever else counts into its
 * traffic must be gone. NULL is fine. */
void session_end(struct session *session);

/* Waiting for the user or the host. */
bool session_is_busy(const struct session *session);

enum purpose {
    PURPOSE_BYTES,
    PURPOSE_PLAIN_HTTP, /* a company proxy is not asked for a tunnel */
    PURPOSE_TLS,        /* the stream may come from the pool, and then has TLS already */
};

/* Only while it has no refusal. Ends with `upstream` or `refusal` set. */
void session_reach(struct session *session, enum purpose purpose);
/* Whether the rules have not changed since then. */
bool session_is_under_current_rules(const struct session *session);
/* A request goes to the host. */
void session_use_upstream(struct session *session);
/* It is over. `seconds`, unless 0, is how long the host says that it waits for another. */
void session_rest_upstream(struct session *session, unsigned seconds);
/* Keeps the connection from other sessions. */
void session_note_sign_in(struct session *session);
/* The host turned out to be unusable. */
void session_fail(struct session *session, unsigned status, const char *cause);

/* Traps the session under a name that the client has let slip, if that name is a trapped one. */
void session_check_name(struct session *session, const struct host *name, const char *via);
/* Logs a later finding, and denies what was allowed. A trap stays a trap. */
void session_overrule(struct session *session, enum reason reason, const char *subject);
/* For one that is allowed only for its search results, and asks for something else. Decides again, and may
 * start to wait for the user. */
void session_leave_results(struct session *session);
/* After a reload. Returns false if the session was allowed and no longer is. */
bool session_reconsider(struct session *session);

/* What stands for a key with this client. Allocated. */
char *session_placeholder(const struct session *session, const char *key_name);
const struct binding *session_binding(const struct session *session);
/* Whether the host is the session's, counting all names of the user's localhost as one. */
bool session_is_to(const struct session *session, const struct host *host);
/* Once connected: whether what is sent stays on this machine. */
bool session_ends_on_loopback(const struct session *session);
