#include "peer.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "certs/tls.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

void give_up(const char *why)
{
    tell_user("%s (last system error: %s)", why, strerror(errno));
    exit(EXIT_DOES_NOT_HOLD);
}

static int tuned(int fd)
{
    const struct timeval timeout = {.tv_sec = 20};
    const int on = 1;

    require(fd >= 0, "cannot get a socket");
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}

/* On both families, so that no proxy pays for trying the wrong one first. */
int origin_listen(void)
{
    const struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(ORIGIN_PORT)};
    int fd = tuned(socket(AF_INET6, SOCK_STREAM, 0));

    require(bind(fd, (const struct sockaddr *)&any, sizeof any) == 0 && listen(fd, SOMAXCONN) == 0,
            "the origin cannot listen");
    return fd;
}

int origin_accept(int listener)
{
    return tuned(accept(listener, NULL, NULL));
}

static bool wants_connect(const struct target *target)
{
    return target->port && !target->routes_by_sni;
}

int tunnel_request(const struct target *target, const char *host)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons(target->port ? target->port : ORIGIN_PORT),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = tuned(socket(AF_INET, SOCK_STREAM, 0));
    struct text head = {0};

    require(connect(fd, (const struct sockaddr *)&address, sizeof address) == 0, "cannot connect");
    if (wants_connect(target)) {
        text_printf(&head, "CONNECT %s:%d HTTP/1.1\r\nHost: %s:%d\r\n\r\n", host, ORIGIN_PORT, host,
                    ORIGIN_PORT);
        send_bytes(fd, text_cursor(&head));
    }
    text_free(&head);
    return fd;
}

void tunnel_await(const struct target *target, int fd)
{
    char head[1024] = "";

    for (size_t size = 0; wants_connect(target) && !strstr(head, "\r\n\r\n");) {
        ssize_t got = read(fd, head + size, sizeof head - size - 1);

        require(got > 0, "the proxy did not answer CONNECT");
        size += (size_t)got;
    }
    require(!wants_connect(target) || strncmp(head + strlen("HTTP/1.x"), " 200", 4) == 0, head);
}

void send_bytes(int fd, struct cursor bytes)
{
    require(file_write_all(fd, bytes), "cannot send");
}

void expect_bytes(int fd, size_t size)
{
    static char room[1 << 18];

    while (size > 0) {
        ssize_t got = read(fd, room, size < sizeof room ? size : sizeof room);

        require(got > 0, "bytes were lost");
        size -= (size_t)got;
    }
}

static ssize_t receive_nothing(void *hello, void *bytes, size_t size)
{
    return TLS_WAITING;
}

static ssize_t record(void *hello, const void *bytes, size_t size)
{
    text_add_bytes(hello, (struct cursor){bytes, size});
    return (ssize_t)size;
}

struct text client_hello(const char *host)
{
    static struct tls_roots *roots;
    struct text hello = {0};
    struct error error;
    struct tls *tls;

    require(roots || (roots = tls_roots_create(NULL, &error)), error.text);
    tls = tls_connect(roots, host, (struct tls_transport){receive_nothing, record, &hello}, &error);
    require(tls && tls_handshake(tls) == TLS_WAITING, "cannot make a ClientHello");
    tls_free(tls);
    return hello;
}
