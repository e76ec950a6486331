/* The forwarder's way back: passes one response, and any WebSocket that follows it, to the client. */
#pragma once

#include "lib/net/stream.h"
#include "lib/wire/http_body.h"
#include "lib/wire/websocket.h"
#include "proxy/http/mask.h"

struct response {
    /* Set before the first call. */
    struct stream *client, *upstream;
    bool answers_head, may_upgrade, client_is_version_1_0, needs_unencoded;
    struct mask mask;
    void (*on_head)(void *owner, struct http_head *head); /* may change each head; may be NULL */
    void (*on_content)(void *owner, struct cursor content, bool is_last); /* may be NULL */
    void *owner;

    enum { RESPONSE_HEAD, RESPONSE_BODY, RESPONSE_WEBSOCKET, RESPONSE_DONE, RESPONSE_FAILED } stage;
    bool closes; /* no request may follow; set it beforehand where the client asked for that */
    bool upstream_closes;
    unsigned keep_alive_seconds; /* how long the upstream says that it waits for another; else 0 */
    bool has_begun; /* the client has the final head, so a failure can only be shown by closing */
    struct error failure;

    struct http_body body;
    struct websocket_frame frame; /* what is left of the data frame under way */
    bool is_in_frame;
};

/* Passes on all that has come, as far as the client's backlog allows. */
void response_advance(struct response *response);
