#include "lib/net/dial.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/net/socket.h"
#include "lib/net/timer.h"

enum { HEAD_START_MS = 200 };

struct attempt {
    struct dial *dial;
    struct address address;
    struct event *settled; /* NULL unless under way */
};

struct dial {
    struct attempt attempts[ADDRESS_LIMIT];
    size_t count, started, under_way;
    uint16_t port;
    int cause;
    struct event *next;
    dial_callback *on_done;
    void *owner;
};

/* Returns its socket. */
static int stop_attempt(struct attempt *attempt)
{
    int fd = event_get_fd(attempt->settled);

    event_free(attempt->settled);
    attempt->settled = NULL;
    attempt->dial->under_way--;
    return fd;
}

/* A family that this machine has no route for says less than what any other address answered. */
static void note_failure(struct dial *dial, int cause)
{
    if (!dial->cause || (cause != ENETUNREACH && cause != EADDRNOTAVAIL && cause != EAFNOSUPPORT))
        dial->cause = cause;
    timer_fire(dial->next);
}

static void on_settled(evutil_socket_t fd, short what, void *owner)
{
    struct attempt *attempt = owner;
    struct dial *dial = attempt->dial;
    int cause = 0;

    stop_attempt(attempt);
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) != 0)
        cause = errno;
    if (cause) {
        close(fd);
        note_failure(dial, cause);
    } else {
        dial->on_done(dial->owner, fd, &attempt->address, 0);
    }
}

static void start_attempt(struct dial *dial)
{
    struct attempt *attempt = &dial->attempts[dial->started++];
    int fd = socket_connect(&attempt->address, dial->port);

    if (fd < 0) {
        note_failure(dial, errno);
        return;
    }
    attempt->settled = event_new(event_get_base(dial->next), fd, EV_WRITE, on_settled, attempt);
    event_add(attempt->settled, NULL);
    dial->under_way++;
    if (dial->started < dial->count)
        timer_start(dial->next, HEAD_START_MS);
}

static void on_next(evutil_socket_t fd, short what, void *owner)
{
    struct dial *dial = owner;

    if (dial->started < dial->count)
        start_attempt(dial);
    else if (dial->under_way == 0)
        dial->on_done(dial->owner, -1, NULL, dial->cause);
}

/* The families take turns, so that a dead one costs one head start and not one for each address. IPv6
 * goes first, but not on loopback, where most servers listen on 127.0.0.1 alone. */
static void interleave(struct dial *dial, const struct address_list *addresses)
{
    size_t next[2] = {0};
    bool is_local = addresses->count && address_scope(&addresses->items[0]) == SCOPE_LOOPBACK;

    for (bool ipv4 = is_local; dial->count < addresses->count; ipv4 = !ipv4) {
        size_t *index = &next[ipv4];

        while (*index < addresses->count && address_is_ipv4(&addresses->items[*index]) != ipv4)
            ++*index;
        if (*index < addresses->count)
            dial->attempts[dial->count++] = (struct attempt){dial, addresses->items[(*index)++]};
    }
}

struct dial *dial_start(struct event_base *loop, const struct address_list *addresses, uint16_t port,
                        dial_callback *on_done, void *owner)
{
    struct dial *dial = allocate(sizeof *dial);

    *dial = (struct dial){
        .port = port, .next = evtimer_new(loop, on_next, dial), .on_done = on_done, .owner = owner};
    interleave(dial, addresses);
    timer_fire(dial->next);
    return dial;
}

void dial_free(struct dial *dial)
{
    if (!dial)
        return;
    for (size_t i = 0; i < dial->started; i++)
        if (dial->attempts[i].settled)
            close(stop_attempt(&dial->attempts[i]));
    event_free(dial->next);
    free(dial);
}
