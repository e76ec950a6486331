/* Each port is tried with bind(). The kernel's own list will not do: from macOS 27 it holds only the caller's
 * sockets, and libproc shows only those of one user. */
#include "launcher/sandbox/macos/busy_ports.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union place {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* With `reuses`, an ended connection is not in the way; on a Mac, nor is a listener at another address. */
static bool is_taken(const struct sockaddr *address, uint16_t port, bool reuses)
{
    bool is_v6 = address->sa_family == AF_INET6;
    union place place;
    socklen_t size = is_v6 ? sizeof place.v6 : sizeof place.v4;
    int fd = socket(address->sa_family, SOCK_STREAM, 0);

    if (fd < 0)
        return errno != EAFNOSUPPORT;
    memcpy(&place, address, size);
    *(is_v6 ? &place.v6.sin6_port : &place.v4.sin_port) = htons(port);
    if (reuses)
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));

    bool has_failed = bind(fd, &place.any, size) != 0 && errno != EADDRNOTAVAIL;
    close(fd);
    return has_failed;
}

static bool is_taken_as_wildcard(uint16_t port, bool reuses)
{
    static const union place v4 = {.v4.sin_family = AF_INET}, v6 = {.v6.sin6_family = AF_INET6};

    return is_taken(&v4.any, port, reuses) || is_taken(&v6.any, port, reuses);
}

static bool has_listener(const struct ifaddrs *interfaces, uint16_t port)
{
    for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next) {
        const struct sockaddr *address = interface->ifa_addr;

        if (address && (address->sa_family == AF_INET || address->sa_family == AF_INET6)
            && is_taken(address, port, true))
            return true;
    }
    return is_taken_as_wildcard(port, true);
}

bool busy_ports_find(struct port_set *busy, struct error *error)
{
    struct ifaddrs *interfaces;

    if (getifaddrs(&interfaces) != 0)
        return fail_errno(error, "cannot list this machine's addresses");

    /* The first test finds any socket at all. The second spares the port of the last run's test server. */
    for (uint32_t port = 1; port <= UINT16_MAX; port++)
        busy->has[port] |= is_taken_as_wildcard(port, false) && has_listener(interfaces, port);
    freeifaddrs(interfaces);
    return true;
}
