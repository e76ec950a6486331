/* What the files of this folder share. */
#pragma once

#include "lib/base/json.h"
#include "proxy/console/console.h"
#include "proxy/console/history.h"
#include "proxy/console/overview.h"
#include "proxy/http/forwarder.h"

struct console {
    struct server *server;
    int listener; /* until the server takes it over */
    uint16_t port;
    char *token, *origin, *url, *bar_url, *ticket_url;
    char *ticket; /* good for the token once; NULL when spent */
    char *framer; /* the origin that may frame the bar, or NULL */
    int directory_entry;

    struct history history;
    struct overview overview;
    bool has_ended;          /* the run has, and the state is final */
    uint64_t expected_until; /* by clock_ms(): a page that has had its answer may ask again until then */
    uint64_t version;        /* grows with every change that a page should hear of */
    struct yaml_node *shared_hosts;

    struct allowlist_writer *writer; /* NULL where the allowlist is read only once */
    struct client *editor;           /* who awaits the allowlist writer, unless it has left */
    cJSON *edit_outcome; /* of the allowlist writer's last order, until the rules have been reloaded */
    LIST_HEAD(, client) clients;
    size_t client_count;
};

/* One connection, which carries one request. */
struct client {
    LIST_ENTRY(client) link;
    struct console *console;
    struct stream *stream;
    struct forwarder *forwarder;
    struct event *timer; /* sets `is_overdue`, and has the request looked at again */
    bool is_overdue;
    bool awaits_change;
    uint64_t remembered_id; /* the question whose rule the launcher is writing for it, or 0 */
    cJSON *outcome;         /* of its edit, once the allowlist writer or the launcher is done */
};

/* Takes over the socket. Here and below, `owner` is the console. */
void client_start(void *owner, int fd);
void client_free(struct client *client);
void client_answer(struct client *client, unsigned status, const char *content_type, struct cursor body);
/* {"error":{"message":"…"}} */
void client_refuse(struct client *client, unsigned status, const char *message);

/* Answers a request that carries the token, or leaves it to be looked at again. */
void api_serve(struct client *client, struct cursor method, struct cursor path, struct cursor query);
/* For the allowlist writer. */
void api_on_edited(void *owner, const cJSON *outcome);
/* Tells the pages that are waiting for news. */
void api_announce(void *owner);
/* Ends the traffic, and serves on for the moment that open pages need to get the final state. */
void api_finish(struct console *console);

/* Whether the state moves on with no announcement: bytes are counted, and questions run out. */
bool state_is_moving(const struct server *server);
/* What GET /api/state answers, with the records from this position of the history on. Returns whether
 * that is the last word: the run has ended, and no record is left. */
bool state_add_json(struct console *console, uint64_t from, struct text *json);
