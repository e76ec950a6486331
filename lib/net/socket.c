#include "lib/net/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum { BACKLOG = 4096 };

static int ceiling = INT_MAX;

void socket_set_ceiling(int first_reserved)
{
    ceiling = first_reserved;
}

/* A new descriptor always gets the lowest free number. */
bool socket_is_past_ceiling(int fd)
{
    return fd >= ceiling;
}

static void switch_on(int fd, int level, int option)
{
    setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

static int close_and_fail(int fd)
{
    int cause = errno;

    close(fd);
    errno = cause;
    return -1;
}

static int set_flags(int fd)
{
    return fd < 0 || (fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0)
        ? fd
        : close_and_fail(fd);
}

#ifdef SOCK_NONBLOCK
static int open_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int socket_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}
#else
static int open_socket(int family)
{
    return set_flags(socket(family, SOCK_STREAM, 0));
}

int socket_accept(int listener)
{
    return set_flags(accept(listener, NULL, NULL));
}
#endif

void socket_adopt_listener(int listener)
{
    switch_on(set_flags(listener), IPPROTO_TCP, TCP_NODELAY);
}

int socket_listen(const struct address *address, uint16_t port)
{
    struct sockaddr_storage local;
    socklen_t size = address_to_socket(address, port, &local);
    int fd = open_socket(local.ss_family);

    if (fd < 0)
        return -1;
    switch_on(fd, SOL_SOCKET, SO_REUSEADDR);
    return bind(fd, (struct sockaddr *)&local, size) == 0 && listen(fd, BACKLOG) == 0 ? fd
                                                                                      : close_and_fail(fd);
}

int socket_connect(const struct address *address, uint16_t port)
{
    struct sockaddr_storage remote;
    socklen_t size = address_to_socket(address, port, &remote);
    int fd = open_socket(remote.ss_family);

    if (fd < 0)
        return -1;
    if (socket_is_past_ceiling(fd)) {
        errno = EMFILE;
        return close_and_fail(fd);
    }
    switch_on(fd, IPPROTO_TCP, TCP_NODELAY);
    switch_on(fd, SOL_SOCKET, SO_KEEPALIVE);
    return connect(fd, (struct sockaddr *)&remote, size) == 0 || errno == EINPROGRESS ? fd
                                                                                      : close_and_fail(fd);
}

bool socket_would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

uint16_t socket_local_port(int fd)
{
    struct sockaddr_storage local;
    struct address address;
    uint16_t port = 0;

    if (getsockname(fd, (struct sockaddr *)&local, &(socklen_t){sizeof local}) == 0)
        address_from_socket((struct sockaddr *)&local, &address, &port);
    return port;
}

/* Only our own addresses can be bound. Where the test itself fails, the answer is the cautious one. */
bool socket_address_is_ours(const struct address *address)
{
    struct sockaddr_storage local;
    socklen_t size = address_to_socket(address, 0, &local);
    int fd = open_socket(local.ss_family);
    bool is_ours = fd < 0 || address_scope(address) == SCOPE_LOOPBACK
        || bind(fd, (struct sockaddr *)&local, size) == 0 || errno != EADDRNOTAVAIL;

    if (fd >= 0)
        close(fd);
    return is_ours;
}
