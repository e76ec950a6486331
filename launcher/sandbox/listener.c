#include "launcher/sandbox/listener.h"

#include <errno.h>
#include <unistd.h>

#include "lib/ipc/message.h"
#include "lib/net/socket.h"

bool listener_give(int proxy_channel, const char *role, int fd, uint16_t port, struct error *error)
{
    if (fd < 0)
        return fail_errno(error, "cannot open the box's %s socket on port %u", role, port);

    bool sent = MESSAGE_SEND(proxy_channel, MESSAGE_LISTEN, with_text("role", role), with_fd(fd))
        || fail(error, "the proxy has ended");
    close(fd);
    return sent;
}

bool listener_await_receipt(int proxy_channel, struct error *error)
{
    int ends[2];
    char byte;

    if (pipe(ends) != 0)
        return fail_errno(error, "cannot make a pipe");

    bool sent = MESSAGE_SEND(proxy_channel, MESSAGE_RECEIPT, with_fd(ends[1]));
    close(ends[1]);
    while (read(ends[0], &byte, 1) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
    return sent || fail(error, "the proxy has ended");
}

int listener_open(const char *address, uint16_t port)
{
    struct address parsed;

    return address_parse(cursor_of(address), &parsed) ? socket_listen(&parsed, port) : -1;
}

/* On macOS a listener on one address does not conflict with one on all. */
bool listener_port_is_taken(uint16_t port)
{
    for (const char *const *address = (const char *[]){"127.0.0.1", "::1", "0.0.0.0", "::", NULL}; *address;
         address++) {
        int fd = listener_open(*address, port);

        if (fd < 0 && errno == EADDRINUSE)
            return true;
        if (fd >= 0)
            close(fd);
    }
    return false;
}

int listener_open_published(uint16_t port, struct error *error)
{
    int fd = listener_open("127.0.0.1", port);

    if (fd < 0)
        fail_errno(error, "cannot publish port %u; choose another, or stop what uses it", port);
    return fd;
}

int listener_open_canary(uint16_t *port, struct error *error)
{
    int fd = listener_open("127.0.0.1", 0);

    if (fd < 0)
        fail_errno(error, "cannot open a port on 127.0.0.1 to test the box with");
    else
        *port = socket_local_port(fd);
    return fd;
}
