/* A client's connection, from its first byte to its close. tunnel.c and request.c take it through their
 * stages. */
#pragma once

#include "lib/wire/http_head.h"
#include "proxy/connection/listener.h"
#include "proxy/session/session.h"

enum connection_stage {
    STAGE_GREETING,   /* waiting to learn the host */
    STAGE_OPENING,    /* waiting for the verdict, and for the host */
    STAGE_SNIFFING,   /* waiting for the tunnel's first bytes */
    STAGE_JOINING,    /* emptying the streams, so that the relay can take the sockets */
    STAGE_RELAYING,   /* the relay has the sockets */
    STAGE_FORWARDING, /* the forwarder has the client */
    STAGE_CLOSING,
    STAGE_CLOSED,
};

struct connection {
    LIST_ENTRY(connection) link;
    struct server *server;
    enum role role;
    uint16_t local_port; /* for the roles in which it says something */
    enum connection_stage stage;
    struct stream *client;
    struct session *session;
    bool is_tunnel; /* its host is fixed */
    struct provenance from;
    struct relay *relay;
    struct forwarder *forwarder;
    struct inspection *inspection; /* of the request under way */
    struct research *research;     /* the same */
    struct event *wake, *timer;    /* gone once it is relayed */
    bool is_overdue;
};

/* Takes over the socket. */
void connection_start(struct server *server, int fd, enum role role);
/* The same, for a client in a box. */
void connection_start_from(struct server *server, int fd, enum role role, struct provenance from);
/* The same, for one whose host follows from where it has dialled. It may speak any protocol. */
void connection_start_to(struct server *server, int fd, const struct endpoint *target,
                         struct provenance from);
/* Takes over a client that a service beside the proxy is done with, lets it read its answer, and closes. */
void connection_close_client(struct server *server, struct stream *client);
/* Closes it if the rules now refuse it. */
void connection_reconsider(struct connection *connection);
void connection_free(struct connection *connection);

/* The rest is for the stages. None of it frees the connection. */

/* Also clears the deadline. */
void connection_enter(struct connection *connection, enum connection_stage stage);
/* Sets `is_overdue` after this long, unless a deadline is already set. */
void connection_expect_within(struct connection *connection, uint64_t ms);
void connection_clear_deadline(struct connection *connection);
/* Has a stream's changes advance the connection. */
void connection_watch(struct connection *connection, struct stream *stream);

/* Gives both sockets, which must be drained, to the relay for good. */
void connection_relay(struct connection *connection);
/* Ends the session, lets the client read what it has been sent, and closes. */
void connection_close(struct connection *connection);
/* The same, after a last HTTP answer. */
void connection_refuse(struct connection *connection, unsigned status, const char *message);
/* Logs bad input, under the tunnel's session if there is one. */
void connection_log_fault(struct connection *connection, enum reason reason, const char *detail);
/* Whether a request carries the proxy credential, where one is demanded. Logs it if not. A ticket
 * serves too, and puts an offline client online. */
MUST_CHECK bool connection_admits(struct connection *connection, const struct http_head *request,
                                  struct error *error);
