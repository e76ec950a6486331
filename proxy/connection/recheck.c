#include "proxy/connection/recheck.h"

#include "lib/base/memory.h"
#include "lib/net/timer.h"

enum { CONNECTIONS_A_TURN = 64 };

struct recheck {
    struct server *server;
    struct connection *next; /* newer ones stand before it, and have met the new rules */
    struct event *turn;
};

static void on_turn(evutil_socket_t fd, short what, void *owner)
{
    struct recheck *recheck = owner;

    for (size_t done = 0; recheck->next && done < CONNECTIONS_A_TURN; done++) {
        struct connection *connection = recheck->next;

        recheck->next = LIST_NEXT(connection, link);
        if (connection->stage == STAGE_RELAYING)
            connection_reconsider(connection);
    }
    if (recheck->next)
        timer_start(recheck->turn, 0);
}

struct recheck *recheck_create(struct server *server)
{
    struct recheck *recheck = allocate(sizeof *recheck);

    *recheck = (struct recheck){server, .turn = evtimer_new(server->loop, on_turn, recheck)};
    return recheck;
}

void recheck_free(struct recheck *recheck)
{
    event_free(recheck->turn);
    free(recheck);
}

void recheck_start(struct recheck *recheck)
{
    for (struct connection *connection = LIST_FIRST(&recheck->server->connections), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, link);
        if (connection->stage != STAGE_RELAYING)
            connection_reconsider(connection);
    }
    recheck->next = LIST_FIRST(&recheck->server->connections);
    on_turn(-1, 0, recheck);
}

void recheck_pass_over(struct recheck *recheck, const struct connection *connection)
{
    if (recheck->next == connection)
        recheck->next = LIST_NEXT(connection, link);
}
