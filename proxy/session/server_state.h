/* What every part of a running proxy shares: its settings, rules and log. proxy/server/ makes and ends it. */
#pragma once

#include <sys/queue.h>

#include <event2/event.h>

#include "certs/tls.h"
#include "lib/base/table.h"
#include "lib/log/log.h"
#include "lib/policy/load.h"
#include "proxy/session/search_results.h"

/* All that these point to must outlive the server. */
struct server_settings {
    const struct places *places;
    struct policy_source rules;
    bool reloads;                   /* follow changes to the allowlist */
    struct log_run run;             /* the server fills in what follows from the rules */
    const struct strings *replaced; /* patterns for public registries that private ones replace, or NULL */

    struct authority *authority;
    const char *user_roots;  /* PEM that the user's tools trust, or NULL */
    const char *secret;      /* what placeholders and the proxy credential are derived from */
    const char *search;      /* the URL that dsh searches at, or NULL */
    const char *model_url;   /* NULL unless dsh is about to start; see preconnect.h */
    bool demands_credential; /* of clients of ROLE_PROXY */
    bool explains_in_tunnel; /* for clients that drop the body of a refused CONNECT */
    bool asks;               /* about unlisted hosts */
    bool is_standalone;      /* standard error is the user's, and not shared with a box */
    uint16_t own_port;       /* one that is reserved from the start, or 0 */
    uint64_t timeout_ms;     /* for a client's head or handshake, and for reaching a host */
};

struct http_head;
struct stream;

/* A service beside the proxy that is offered each CONNECT first. Where it returns true, the client is its. */
struct connect_handler {
    bool (*claim)(void *owner, const struct http_head *request, struct stream *client);
    void *owner;
};

struct server {
    struct server_settings settings;
    struct event_base *loop;
    struct policy *policy;   /* replaced on a reload: keep no pointer into it across turns of the loop */
    struct tls_roots *roots; /* the same */
    struct log *log;
    struct event *log_turn; /* fire it after holding a record: it has the log settled */
    uint32_t reload_count;
    struct resolver *resolver;
    struct upstream_pool *upstream_pool;
    struct preconnect *preconnect;
    struct questions *questions;
    struct waits *waits;
    struct reloader *reloader;
    struct recheck *recheck;
    char *named_allowlist;        /* its real path; NULL for the default one */
    struct strings refusal_notes; /* see refusal_notes.h */
    struct connect_handler connect_handler;
    struct box_network *box_network;             /* NULL unless there is a Linux box */
    struct workspace_secrets *workspace_secrets; /* NULL unless a launcher has sent some */
    struct search_results search_results;
    struct table tickets; /* proxy credentials, for commands whose network the user has approved */
    LIST_HEAD(, listener) listeners;
    LIST_HEAD(, connection) connections;
    size_t connection_count;
    struct vacant_ports {
        uint16_t items[16];
        size_t count;
    } vacant_ports; /* see proxy/capture/direct.h */
    struct {
        uint64_t tokens, tokens_used, tokens_estimated, tokens_under_way, records;
        bool has_logged_tokens;
    } limits; /* see run_limits.h */
    uint64_t last_id;
    struct event *signals[5];
    uint8_t own_ports[(UINT16_MAX + 1) / 8];
};

/* Marks a port of this machine as one of the proxy's own, which no rule can lead to. */
void server_reserve_port(struct server *server, uint16_t port);
bool server_is_reserved(const struct server *server, uint16_t port);
bool server_is_own(const struct server *server, const struct address *address, uint16_t port);
/* The company proxy's address, unless there is none or it is this very proxy. */
const struct endpoint *server_company_proxy(const struct server *server);
/* For the commands that this proxy suggests. */
struct suggestion_scope server_scope(const struct server *server);
