#include "proxy/connection/listener.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/net/socket.h"
#include "lib/net/timer.h"
#include "proxy/connection/connection.h"
#include "proxy/http/answer.h"

enum { CONNECTION_LIMIT = 32768, PAUSE_MS = 100, CLIENTS_A_TURN = 16 };

struct listener {
    LIST_ENTRY(listener) link;
    struct server *server;
    enum role role;
    void (*on_client)(void *owner, int client);
    void *owner;
    struct event *ready, *pause;
    int fd;
    int spare; /* given up for a moment when descriptors run out, so that a client can be told */
};

static void turn_away(struct server *server, int client)
{
    static const char detail[] =
        "too many connections are open; close some, or raise the limit on open files";
    struct text words = {0};
    char request[4096];

    BEST_EFFORT(log_connect(server->log,
                            &(struct log_verdict){++server->last_id, VERDICT_DENY,
                                                  .reason = REASON_OVERLOADED, .detail = detail}));
    answer_add_refusal(&words, 503, detail, false);
    file_write_all(client, text_cursor(&words));
    shutdown(client, SHUT_WR);
    recv(client, request, sizeof request, 0); /* Unread bytes would turn the close into a reset. */
    close(client);
    text_free(&words);
}

static void refuse_one(struct listener *listener)
{
    if (listener->spare >= 0)
        close(listener->spare);

    int client = socket_accept(listener->fd);
    if (client >= 0) {
        turn_away(listener->server, client);
    } else if (!socket_would_block()) {
        event_del(listener->ready);
        timer_start(listener->pause, PAUSE_MS);
    }
    listener->spare = dup(listener->fd);
}

static void on_ready(evutil_socket_t fd, short what, void *owner)
{
    struct listener *listener = owner;

    for (size_t taken = 0; taken < CLIENTS_A_TURN; taken++) {
        int client = socket_accept(fd);

        /* Linux reports a lack of descriptors even when nobody waits, so only the first try tells. */
        if (client < 0 && taken == 0 && (errno == EMFILE || errno == ENFILE))
            refuse_one(listener);
        if (client < 0)
            return;
        if (listener->server->connection_count >= CONNECTION_LIMIT || socket_is_past_ceiling(client))
            turn_away(listener->server, client);
        else
            listener->on_client(listener->owner, client);
    }
}

static void on_pause_over(evutil_socket_t fd, short what, void *listener)
{
    event_add(((struct listener *)listener)->ready, NULL);
}

void listener_start_service(struct server *server, int fd, void (*on_client)(void *owner, int client),
                            void *owner)
{
    struct listener *listener = allocate(sizeof *listener);

    socket_adopt_listener(fd);
    *listener =
        (struct listener){.server = server,
                          .on_client = on_client,
                          .owner = owner,
                          .ready = event_new(server->loop, fd, EV_READ | EV_PERSIST, on_ready, listener),
                          .pause = evtimer_new(server->loop, on_pause_over, listener),
                          .fd = fd,
                          .spare = dup(fd)};
    event_add(listener->ready, NULL);
    LIST_INSERT_HEAD(&server->listeners, listener, link);
}

static void start_connection(void *owner, int client)
{
    struct listener *listener = owner;

    connection_start(listener->server, client, listener->role);
}

void listener_start(struct server *server, int fd, enum role role)
{
    listener_start_service(server, fd, start_connection, NULL);

    struct listener *listener = LIST_FIRST(&server->listeners);
    listener->owner = listener;
    listener->role = role;
}

static void listener_free(struct listener *listener)
{
    LIST_REMOVE(listener, link);
    event_free(listener->ready);
    event_free(listener->pause);
    close(listener->fd);
    if (listener->spare >= 0)
        close(listener->spare);
    free(listener);
}

void listeners_free_except(struct server *server, const void *owner)
{
    for (struct listener *listener = LIST_FIRST(&server->listeners), *next; listener; listener = next) {
        next = LIST_NEXT(listener, link);
        if (!owner || listener->owner != owner)
            listener_free(listener);
    }
}
