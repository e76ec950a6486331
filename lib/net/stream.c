#include "lib/net/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/net/byte_queue.h"
#include "lib/net/socket.h"
#include "lib/net/timer.h"

enum { BACKLOG_LIMIT = 64 * 1024 };

struct handshake {
    struct authority *authority; /* of the server side */
    struct tls_roots *const *roots;
    char *host;
    struct event *turn;
    bool takes_tls12, is_queued;
};

struct stream {
    int fd;
    struct event *readable, *writable;
    void (*on_change)(void *owner);
    void *owner;
    struct traffic *traffic;

    struct byte_queue input, output;
    bool has_ended, is_write_closed, wants_end, has_sent_end;
    bool send_is_blocked;
    char *failure;

    struct tls *tls;
    size_t repeated_write;        /* the size that TLS expects to be offered again */
    struct byte_queue ciphertext; /* read from the socket, and not yet by TLS */
    struct handshake *handshake;  /* until it is over */
    TAILQ_ENTRY(stream) in_line;
    bool is_secure;
};

static TAILQ_HEAD(, stream) handshake_line = TAILQ_HEAD_INITIALIZER(handshake_line);

/* Everything is read into one of these first, so that a stream keeps only as much room as it has bytes. */
static char socket_scratch[STREAM_INPUT_LIMIT], tls_scratch[16 * 1024];

static void end_input(struct stream *stream, const char *failure)
{
    if (!stream->has_ended)
        stream->failure = copy_string(failure);
    stream->has_ended = true;
    event_del(stream->readable);
}

static void close_for_writing(struct stream *stream)
{
    stream->is_write_closed = true;
    byte_queue_free(&stream->output);
}

static ssize_t receive_into(struct stream *stream, struct byte_queue *queue)
{
    ssize_t size = read(stream->fd, socket_scratch, sizeof socket_scratch);

    if (size < 0)
        return socket_would_block() ? TLS_WAITING : TLS_FAILED;
    byte_queue_add(queue, (struct cursor){socket_scratch, size});
    if (stream->traffic)
        stream->traffic->received += size;
    return size;
}

/* TLS asks for a header and then its record; one read of the socket serves several such calls. */
static ssize_t receive_ciphertext(void *owner, void *bytes, size_t size)
{
    struct stream *stream = owner;
    ssize_t received = byte_queue_size(&stream->ciphertext) ? 1 : receive_into(stream, &stream->ciphertext);

    if (received <= 0)
        return received;

    struct cursor waiting = byte_queue_peek(&stream->ciphertext), taken = cursor_take_at_most(&waiting, size);
    memcpy(bytes, taken.data, taken.size);
    byte_queue_drop(&stream->ciphertext, taken.size);
    return (ssize_t)taken.size;
}

static ssize_t send_bytes(void *owner, const void *bytes, size_t size)
{
    struct stream *stream = owner;
    ssize_t sent = send(stream->fd, bytes, size, MSG_NOSIGNAL);

    stream->send_is_blocked = sent < 0 && socket_would_block();
    if (stream->send_is_blocked)
        event_add(stream->writable, NULL);
    if (sent < 0)
        return stream->send_is_blocked ? TLS_WAITING : TLS_FAILED;
    if (stream->traffic)
        stream->traffic->sent += sent;
    return sent;
}

static void read_input(struct stream *stream)
{
    ssize_t size;

    if (stream->tls) {
        do {
            size = tls_read(stream->tls, tls_scratch, sizeof tls_scratch);
            byte_queue_add(&stream->input, (struct cursor){tls_scratch, size > 0 ? size : 0});
        } while (size > 0 && byte_queue_size(&stream->input) < STREAM_INPUT_LIMIT);
    } else {
        size = receive_into(stream, &stream->input);
    }
    if (size == 0)
        end_input(stream, NULL);
    else if (size == TLS_FAILED)
        end_input(stream, stream->tls ? tls_failure(stream->tls) : strerror(errno));
    else if (byte_queue_size(&stream->input) >= STREAM_INPUT_LIMIT)
        event_del(stream->readable);
}

/* TLS may hold bytes that the socket no longer shows, so it is asked without waiting for the socket. */
static void resume_reading(struct stream *stream)
{
    event_add(stream->readable, NULL);
    if (stream->tls)
        event_active(stream->readable, EV_READ, 0);
}

static void join_line(struct stream *stream)
{
    event_del(stream->readable);
    if (stream->handshake->is_queued)
        return;

    /* One that is under way goes first, or a burst of handshakes would all end at its end. */
    struct stream *first = TAILQ_FIRST(&handshake_line);
    if (first && !stream->tls) {
        TAILQ_INSERT_TAIL(&handshake_line, stream, in_line);
    } else if (first) {
        TAILQ_INSERT_AFTER(&handshake_line, first, stream, in_line);
    } else {
        TAILQ_INSERT_HEAD(&handshake_line, stream, in_line);
        timer_start(stream->handshake->turn, 0);
    }
    stream->handshake->is_queued = true;
}

static void leave_line(struct stream *stream)
{
    if (!stream->handshake->is_queued)
        return;
    TAILQ_REMOVE(&handshake_line, stream, in_line);
    stream->handshake->is_queued = false;
    if (!TAILQ_EMPTY(&handshake_line))
        timer_start(TAILQ_FIRST(&handshake_line)->handshake->turn, 0);
}

static void end_handshake(struct stream *stream)
{
    leave_line(stream);
    event_free(stream->handshake->turn);
    free(stream->handshake->host);
    free(stream->handshake);
    stream->handshake = NULL;
}

static void on_turn(evutil_socket_t fd, short what, void *owner)
{
    struct stream *stream = owner;
    struct handshake *handshake = stream->handshake;
    struct tls_transport transport = {receive_ciphertext, send_bytes, stream};
    struct error error;

    if (!stream->tls) {
        stream->tls = handshake->authority
            ? tls_accept(handshake->authority, handshake->host, handshake->takes_tls12, transport, &error)
            : tls_connect(*handshake->roots, handshake->host, transport, &error);
        /* That may have signed a certificate, or read the roots, which is work enough for one turn. */
        if (stream->tls) {
            timer_start(handshake->turn, 0);
            return;
        }
    }

    ssize_t result = stream->tls ? tls_handshake(stream->tls) : TLS_FAILED;
    if (result == TLS_WAITING) {
        leave_line(stream);
        if (!stream->send_is_blocked)
            event_add(stream->readable, NULL);
        return;
    }
    end_handshake(stream);
    stream->is_secure = result == 0;
    if (stream->is_secure) {
        resume_reading(stream);
        stream_flush(stream);
    } else {
        end_input(stream, stream->tls ? tls_failure(stream->tls) : error.text);
        close_for_writing(stream);
    }
    stream->on_change(stream->owner);
}

static void on_ready(evutil_socket_t fd, short what, void *owner)
{
    struct stream *stream = owner;

    if (what & EV_WRITE)
        stream->send_is_blocked = false;
    if (stream->handshake) {
        join_line(stream);
        return;
    }
    if (what & EV_WRITE)
        stream_flush(stream);
    else
        read_input(stream);
    stream->on_change(stream->owner);
}

static void ignore_change(void *owner)
{
}

struct stream *stream_open(struct event_base *loop, int fd)
{
    struct stream *stream = allocate(sizeof *stream);

    stream->fd = fd;
    stream->on_change = ignore_change;
    stream->readable = event_new(loop, fd, EV_READ | EV_PERSIST, on_ready, stream);
    stream->writable = event_new(loop, fd, EV_WRITE, on_ready, stream);
    event_add(stream->readable, NULL);
    return stream;
}

void stream_watch(struct stream *stream, void (*on_change)(void *owner), void *owner)
{
    stream->on_change = on_change ? on_change : ignore_change;
    stream->owner = owner;
}

void stream_count_into(struct stream *stream, struct traffic *traffic)
{
    stream->traffic = traffic;
}

int stream_socket(const struct stream *stream)
{
    return stream->fd;
}

int stream_detach(struct stream *stream)
{
    int fd = stream->fd;

    if (stream->handshake)
        end_handshake(stream);
    if (stream->tls)
        tls_free(stream->tls);
    event_free(stream->readable);
    event_free(stream->writable);
    byte_queue_free(&stream->input);
    byte_queue_free(&stream->output);
    byte_queue_free(&stream->ciphertext);
    free(stream->failure);
    free(stream);
    return fd;
}

void stream_free(struct stream *stream)
{
    if (stream)
        close(stream_detach(stream));
}

struct cursor stream_input(const struct stream *stream)
{
    return byte_queue_peek(&stream->input);
}

void stream_consume(struct stream *stream, size_t size)
{
    bool was_paused = byte_queue_size(&stream->input) >= STREAM_INPUT_LIMIT;

    byte_queue_drop(&stream->input, size);
    if (was_paused && !stream->has_ended && byte_queue_size(&stream->input) < STREAM_INPUT_LIMIT)
        resume_reading(stream);
}

bool stream_has_ended(const struct stream *stream)
{
    return stream->has_ended;
}

const char *stream_failure(const struct stream *stream)
{
    return stream->failure;
}

void stream_write(struct stream *stream, struct cursor bytes)
{
    if (!stream->is_write_closed && !stream->wants_end)
        byte_queue_add(&stream->output, bytes);
}

void stream_write_secret(struct stream *stream, struct cursor bytes)
{
    stream->output.holds_secret = true;
    stream_write(stream, bytes);
}

void stream_flush(struct stream *stream)
{
    if (stream->handshake)
        return;
    while (stream_backlog(stream) && !stream->send_is_blocked) {
        struct cursor bytes = byte_queue_peek(&stream->output);
        size_t size = stream->repeated_write ? stream->repeated_write : bytes.size;
        ssize_t sent =
            stream->tls ? tls_write(stream->tls, bytes.data, size) : send_bytes(stream, bytes.data, size);

        stream->repeated_write = sent == TLS_WAITING ? size : 0;
        if (sent == TLS_WAITING)
            return;
        if (sent == TLS_FAILED)
            close_for_writing(stream);
        else
            byte_queue_drop(&stream->output, sent);
    }
    if (stream->wants_end && !stream->has_sent_end && !stream_backlog(stream)) {
        if (stream->is_secure && !stream->is_write_closed)
            tls_send_close_notify(stream->tls);
        shutdown(stream->fd, SHUT_WR);
        stream->has_sent_end = true;
    }
}

size_t stream_backlog(const struct stream *stream)
{
    return byte_queue_size(&stream->output);
}

bool stream_has_room(struct stream *stream)
{
    if (stream_backlog(stream) >= BACKLOG_LIMIT)
        stream_flush(stream);
    return stream_backlog(stream) < BACKLOG_LIMIT;
}

void stream_end(struct stream *stream)
{
    stream->wants_end = true;
    stream_flush(stream);
}

bool stream_is_write_closed(const struct stream *stream)
{
    return stream->is_write_closed;
}

bool stream_is_idle(const struct stream *stream)
{
    return !stream->has_ended && !stream->is_write_closed && !stream->wants_end
        && !byte_queue_size(&stream->input) && !stream_backlog(stream);
}

void stream_pipe(struct stream *from, struct stream *to)
{
    struct cursor input = stream_input(from);

    if (input.size && stream_has_room(to)) {
        stream_write(to, input);
        stream_flush(to);
        stream_consume(from, input.size);
    }
}

static void start_tls(struct stream *stream, struct handshake handshake)
{
    handshake.turn = evtimer_new(event_get_base(stream->readable), on_turn, stream);
    stream->handshake = memcpy(allocate(sizeof handshake), &handshake, sizeof handshake);
    stream->ciphertext = stream->input;
    stream->input = (struct byte_queue){0};
    join_line(stream);
}

void stream_accept_tls(struct stream *stream, struct authority *authority, const char *host, bool takes_tls12)
{
    start_tls(
        stream,
        (struct handshake){.authority = authority, .host = copy_string(host), .takes_tls12 = takes_tls12});
}

void stream_connect_tls(struct stream *stream, struct tls_roots *const *roots, const char *host)
{
    start_tls(stream, (struct handshake){.roots = roots, .host = copy_string(host)});
}

bool stream_is_secure(const struct stream *stream)
{
    return stream->is_secure;
}

bool stream_has_tls(const struct stream *stream)
{
    return stream->tls || stream->handshake;
}
