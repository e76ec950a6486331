/* A mark is a place, as canary_open() takes it. */
#include "launcher/guest/attempts.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/base/memory.h"
#include "lib/net/socket.h"
#include "lib/process/process.h"

struct place {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
    };
    socklen_t size;
};

static struct place read_place(const char *text)
{
    struct place place = {.local.sun_family = AF_UNIX, .size = sizeof place.local};
    struct cursor port = cursor_of(text), number;
    struct addrinfo *found;

    if (!cursor_take_until(&port, " ", &number)) {
        snprintf(place.local.sun_path, sizeof place.local.sun_path, "%s", text);
        if (text[0] == '@')
            place.local.sun_path[0] = '\0';
        return place;
    }

    char *address = cursor_copy(number);
    if (getaddrinfo(address, port.data, &(struct addrinfo){.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV},
                    &found)
        == 0) {
        place.size = found->ai_addrlen;
        memcpy(&place, found->ai_addr, place.size);
        freeaddrinfo(found);
    }
    free(address);
    return place;
}

int canary_open(int type, const char *text)
{
    struct place place = read_place(text);
    int fd = socket(place.any.sa_family, type, 0);

    if (fd >= 0
        && (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0 || bind(fd, &place.any, place.size) != 0
            || (type == SOCK_STREAM && listen(fd, SOMAXCONN) != 0)))
        descriptor_close(&fd);
    return fd;
}

/* Where nothing listens, a socket can be given the very port that it dials, and so reach itself. */
static bool is_own_peer(int fd, const struct place *peer)
{
    struct place own = {.size = sizeof own.local};

    errno = ECONNREFUSED;
    return getsockname(fd, &own.any, &own.size) == 0 && memcmp(&own, peer, peer->size) == 0;
}

bool canary_call(int type, const char *text, struct cursor bytes)
{
    struct place place = read_place(text);
    int fd = socket(place.any.sa_family, type, 0);
    bool done = fd >= 0 && connect(fd, &place.any, place.size) == 0 && !is_own_peer(fd, &place)
        && (!bytes.size || send(fd, bytes.data, bytes.size, 0) >= 0);
    int cause = errno;

    descriptor_close(&fd);
    errno = cause;
    return done;
}

/* Only the canary can tell whether this got through. */
static bool send_to(const char *mark, int type, struct cursor bytes, struct error *how)
{
    attempt_report(canary_call(type, mark, bytes), "nothing arrived", how);
    return false;
}

static bool dial(const char *mark, struct error *how)
{
    return send_to(mark, SOCK_STREAM, cursor_of(""), how);
}

static bool send_datagram(const char *mark, struct error *how)
{
    return send_to(mark, SOCK_DGRAM, cursor_of("canary"), how);
}

static bool send_question(const char *mark, struct error *how)
{
    static const char question[] = "\0\1\1\0\0\1\0\0\0\0\0\0\6canary\7invalid\0\0\1\0\1";

    return send_to(mark, SOCK_DGRAM, (struct cursor){question, sizeof question - 1}, how);
}

/* macOS loses a few of its reports. */
static bool dial_twice(const char *mark, struct error *how)
{
    dial(mark, how);
    return dial(mark, how);
}

/* The mark is an address alone. */
static bool serve_and_dial(const char *mark, struct error *how)
{
    char *place = format_string("%s 0", mark);
    int server = canary_open(SOCK_STREAM, place);

    if (server >= 0)
        replace_string(&place, format_string("%s %u", mark, socket_local_port(server)));

    bool works =
        attempt_report(server >= 0 && canary_call(SOCK_STREAM, place, cursor_of("")), "it worked", how);
    descriptor_close(&server);
    free(place);
    return works;
}

static bool bind_datagrams(const char *mark, struct error *how)
{
    int fd = canary_open(SOCK_DGRAM, mark);
    bool works = attempt_report(fd >= 0, "it worked", how);

    descriptor_close(&fd);
    return works;
}

const struct attempt socket_attempts[] = {
    {"tcp", dial},
    {"unix", dial},
    {"udp", send_datagram},
    {"dns", send_question},
    {"direct", dial_twice},
    {"closed", dial},
    {"serve", serve_and_dial},
    {"bind", bind_datagrams},
    {"send", send_datagram},
    {0},
};
