/* The two ends of the load: a client of the proxy, and the origin that the proxy dials. All calls block,
 * and whatever goes wrong ends the program, so that no figure comes from a failed exchange. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "lib/base/text.h"

#define ORIGIN_HOST "localhost"
enum { ORIGIN_PORT = 443 };

/* The proxy under test. Port 0 stands for none: clients then dial the origin themselves. */
struct target {
    uint16_t port;
    pid_t process;
    bool routes_by_sni; /* and so wants no CONNECT */
};

_Noreturn void give_up(const char *why);
static inline void require(bool holds, const char *otherwise)
{
    if (!holds)
        give_up(otherwise);
}

int origin_listen(void);
int origin_accept(int listener);

/* Sends CONNECT. It is apart from reading the answer, so that many can be under way. */
int tunnel_request(const struct target *target, const char *host);
void tunnel_await(const struct target *target, int fd);

void send_bytes(int fd, struct cursor bytes);
/* Reads and drops exactly `size` bytes. */
void expect_bytes(int fd, size_t size);

/* A real ClientHello that names `host`. */
struct text client_hello(const char *host);
