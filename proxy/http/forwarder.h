/* Reads a client's HTTP/1.1 requests one after another, and does with each what its owner says: passes it to
 * an upstream, only reads it, or answers it. Both directions stream, in bounded memory. */
#pragma once

#include "lib/net/stream.h"
#include "lib/policy/reason.h"
#include "lib/wire/http_head.h"
#include "proxy/http/answer.h"

struct forwarder;

/* Only `on_end` may free the forwarder or the client. Those that follow it may be NULL. */
struct forwarder_hooks {
    /* Call forwarder_forward(), _absorb(), _answer() or _refuse(). Or call none, and be asked again with a
     * fresh copy of the head after forwarder_wake() or a change in either stream. Hop-by-hop headers are
     * still there. */
    void (*on_request)(void *owner, struct http_head *request);
    /* The client gets nothing more than its backlog holds. */
    void (*on_end)(void *owner);

    /* The body, before any of it is passed on. Returns whether it wants to see more before the release. */
    bool (*on_content)(void *owner, struct cursor content, bool is_last);
    /* For `holds_whole_body`: all of it, which may be empty, and may be changed. Comes before the release. */
    void (*on_body)(void *owner, struct text *body);
    /* The last moment to refuse before a byte of the request goes upstream. An absorbed request must be
     * answered. */
    void (*on_release)(void *owner);
    /* May change the head of a response, an interim one too. */
    void (*on_response)(void *owner, struct http_head *response);
    /* The forwarder is refusing the client by itself: `detail` is a sentence. */
    void (*on_fault)(void *owner, enum reason reason, const char *detail);
    /* The body of a response, as the client gets it. */
    void (*on_reply)(void *owner, struct cursor content, bool is_last);
    /* The host gave no usable answer to a client that still waits. */
    void (*on_failure)(void *owner, const char *cause);
    /* The upstream has the whole request, has answered in full, and stays open: for so long, unless 0. */
    void (*on_upstream_idle)(void *owner, unsigned seconds);
};

/* The client stays the owner's. `timeout_ms` is how long it may take over a head. */
struct forwarder *forwarder_create(struct event_base *loop, struct stream *client, uint64_t timeout_ms,
                                   const struct forwarder_hooks *hooks, void *owner);
/* NULL is fine. */
void forwarder_free(struct forwarder *forwarder);
void forwarder_wake(struct forwarder *forwarder);

/* Takes over an upstream, or NULL, and closes the one before. Not while a request is being forwarded. */
void forwarder_set_upstream(struct forwarder *forwarder, struct stream *upstream);
/* Gives it back, whatever state it is in; or NULL. Only forwarder_free() may follow. */
struct stream *forwarder_take_upstream(struct forwarder *forwarder);
/* NULL again once it has closed between requests. */
struct stream *forwarder_upstream(const struct forwarder *forwarder);

struct added_header {
    const char *name;
    struct cursor value;
};

struct forwarding {
    /* Keep the request back while `on_content` wants more, up to 4 MiB and while the body keeps coming. */
    bool holds_body;
    /* With that: send nothing until the body is whole, and refuse one that stalls or is over 64 MiB. */
    bool holds_whole_body;
    /* Replace the client's headers of the same names, whatever its Connection header says. */
    const struct added_header *added_headers;
    size_t added_count;
    /* Masked in the response. */
    const struct cursor *secrets;
    size_t secret_count;
    /* Ask for a response that we can read, and refuse a compressed one. */
    bool needs_unencoded;
};

/* For `on_request`. The first two copy what they need. */
void forwarder_forward(struct forwarder *forwarder, struct http_head *request, const struct forwarding *how);
/* Reads the body, up to 64 MiB, only to show it to `on_content`. */
void forwarder_absorb(struct forwarder *forwarder, const struct http_head *request);

/* For any hook. These end the connection; if the client already has part of a response, without a word. */
void forwarder_answer(struct forwarder *forwarder, struct answer answer);
void forwarder_refuse(struct forwarder *forwarder, unsigned status, const char *message);
