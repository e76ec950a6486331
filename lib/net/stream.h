/* A buffered socket, plain or under TLS. An idle one holds no buffer of its own.
 *
 * Its owner is called whenever something has changed, and looks for itself at what. The call comes only from
 * the event loop, never from inside a function below, and the owner may free the stream in it. */
#pragma once

#include <event2/event.h>

#include "certs/tls.h"
#include "lib/base/cursor.h"

/* Reading pauses while this much is unconsumed. */
enum { STREAM_INPUT_LIMIT = 64 * 1024 };

struct stream;

/* Bytes on the wire. */
struct traffic {
    uint64_t sent, received;
};

/* Takes over a connected, non-blocking socket. */
struct stream *stream_open(struct event_base *loop, int fd);
void stream_watch(struct stream *stream, void (*on_change)(void *owner), void *owner);
/* From now on, adds what the socket carries to `traffic`, unless that is NULL. */
void stream_count_into(struct stream *stream, struct traffic *traffic);
/* Closes at once. NULL is fine. */
void stream_free(struct stream *stream);
/* Frees a plain stream that has no input or backlog, and returns its socket. */
int stream_detach(struct stream *stream);
int stream_socket(const struct stream *stream);

/* Valid until the next call of stream_consume() or return to the loop. */
struct cursor stream_input(const struct stream *stream);
void stream_consume(struct stream *stream, size_t size);
/* No more input will come than is there. */
bool stream_has_ended(const struct stream *stream);
/* Why the input ended, if not by a clean close; else NULL. */
const char *stream_failure(const struct stream *stream);

/* Adds to the backlog, which stream_flush() starts to send. */
void stream_write(struct stream *stream, struct cursor bytes);
/* The same, for bytes that must be wiped from memory afterwards. */
void stream_write_secret(struct stream *stream, struct cursor bytes);
void stream_flush(struct stream *stream);
size_t stream_backlog(const struct stream *stream);
/* Whether the backlog is under its limit, after flushing if it was not. If false, a change will follow. */
bool stream_has_room(struct stream *stream);
/* Ends our side once the backlog is sent. Reading goes on. */
void stream_end(struct stream *stream);
/* The peer takes no more, and writes are dropped. What it sent before can still be read. */
bool stream_is_write_closed(const struct stream *stream);
/* Open both ways, with nothing waiting in either. */
bool stream_is_idle(const struct stream *stream);
/* Moves input from one stream to the other, as far as its backlog allows. */
void stream_pipe(struct stream *from, struct stream *to);

/* Start TLS, with the unconsumed input as its first bytes; nothing written is sent before the handshake is
 * done. A failed handshake ends the stream. Handshakes take turns, one step for each turn of the loop, so
 * that a burst of them does not hold up other streams. `*roots` is read when that turn comes. */
void stream_accept_tls(struct stream *stream, struct authority *authority, const char *host,
                       bool takes_tls12);
void stream_connect_tls(struct stream *stream, struct tls_roots *const *roots, const char *host);
/* True once a handshake has succeeded. */
bool stream_is_secure(const struct stream *stream);
bool stream_has_tls(const struct stream *stream);
