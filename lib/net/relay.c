#include "lib/net/relay.h"

#include <unistd.h>

#include <event2/event_struct.h>

#include "lib/base/memory.h"
#include "lib/net/relay_buffer.h"
#include "lib/net/socket.h"

/* A read of this size suggests that the next will be large too. */
enum { BULK_SIZE = 16 * 1024 };

/* Waits either to read or, with a buffer in hand, to write. */
struct way {
    struct relay *relay;
    struct way *opposite;
    int from, to;
    struct event ready;
    struct relay_buffer *buffer;
    uint64_t *count;
    bool is_bulk, has_ended;
};

struct relay {
    struct way up, down;
    void (*on_end)(void *owner);
    void *owner;
};

static void on_ready(evutil_socket_t fd, short what, void *owner);

static void wait_for_turn(struct way *way, struct event_base *loop)
{
    event_assign(&way->ready, loop, way->buffer ? way->to : way->from,
                 (way->buffer ? EV_WRITE : EV_READ) | EV_PERSIST, on_ready, way);
    event_add(&way->ready, NULL);
}

static void return_relay_buffer(struct way *way)
{
    if (way->buffer)
        relay_buffer_return(way->buffer);
    way->buffer = NULL;
}

static void stop(struct way *way)
{
    event_del(&way->ready);
    return_relay_buffer(way);
    way->has_ended = true;
}

/* The opposite way goes on: a peer that has stopped reading may have answered first. */
static void finish(struct way *way)
{
    stop(way);
    if (way->opposite->has_ended)
        way->relay->on_end(way->relay->owner);
    else
        shutdown(way->to, SHUT_WR);
}

static void deliver(struct way *way, bool was_waiting)
{
    ssize_t size = relay_buffer_drain(way->buffer, way->to);

    if (size < 0 && !socket_would_block()) {
        finish(way);
        return;
    }
    *way->count += size > 0 ? size : 0;
    if (relay_buffer_is_empty(way->buffer))
        return_relay_buffer(way);
    if (was_waiting != (way->buffer != NULL)) {
        event_del(&way->ready);
        wait_for_turn(way, event_get_base(&way->ready));
    }
}

static void collect(struct way *way)
{
    way->buffer = relay_buffer_borrow(way->is_bulk);

    ssize_t size = relay_buffer_fill(way->buffer, way->from);
    way->is_bulk = size >= BULK_SIZE;
    if (size > 0) {
        deliver(way, false);
    } else if (size < 0 && socket_would_block()) {
        return_relay_buffer(way);
    } else {
        if (size < 0)
            stop(way->opposite); /* Nothing more can reach a peer that has reset. */
        finish(way);
    }
}

static void on_ready(evutil_socket_t fd, short what, void *owner)
{
    if (what & EV_WRITE)
        deliver(owner, true);
    else
        collect(owner);
}

struct relay *relay_start(struct event_base *loop, struct stream *client, struct stream *upstream,
                          struct traffic *traffic, void (*on_end)(void *owner), void *owner)
{
    struct relay *relay = allocate(sizeof *relay);

    *relay = (struct relay){
        .up = {relay, &relay->down, stream_socket(client), stream_socket(upstream), .count = &traffic->sent},
        .down = {relay, &relay->up, stream_socket(upstream), stream_socket(client),
                 .count = &traffic->received},
        .on_end = on_end,
        .owner = owner,
    };
    wait_for_turn(&relay->up, loop);
    wait_for_turn(&relay->down, loop);
    /* Last, so that each socket is watched throughout and the kernel need not be told twice. */
    stream_detach(client);
    stream_detach(upstream);
    return relay;
}

void relay_free(struct relay *relay)
{
    if (!relay)
        return;
    stop(&relay->up);
    stop(&relay->down);
    close(relay->up.from);
    close(relay->up.to);
    free(relay);
}
