#include "proxy/capture/dns_stub.h"

#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/net/drops.h"
#include "lib/wire/dns.h"

enum { MESSAGE_LIMIT = 512, DNS_PORT = 53, IPV4_OFFSET = 12 };

struct dns_stub {
    struct server *server;
    enum source source;
    struct event *readable;
    struct capture *capture;
};

static void on_question(evutil_socket_t fd, short what, void *owner)
{
    struct dns_stub *stub = owner;
    struct sockaddr_storage client;
    socklen_t client_size = sizeof client;
    char message[MESSAGE_LIMIT];
    ssize_t size = recvfrom(fd, message, sizeof message, 0, (struct sockaddr *)&client, &client_size);
    struct dns_question question;
    struct address address = {0};
    struct text answer = {0};

    if (size < 0)
        return;
    if (!dns_parse_question((struct cursor){message, size}, &question)) {
        BEST_EFFORT(log_direct(stub->server->log, stub->source, "127.0.0.1", DNS_PORT, "udp"));
        return;
    }

    struct log_verdict about = {.source = stub->source, .host = *question.name ? question.name : "."};
    log_verdict_note_trap(&about, stub->server->policy);

    bool gets_address = log_lookup(stub->server->log, &about) && question.type == DNS_TYPE_A;
    if (gets_address)
        address = capture_lend(stub->capture, question.name);
    dns_add_answer(&answer, &question,
                   (struct cursor){(char *)address.bytes + IPV4_OFFSET, gets_address ? 4 : 0});
    sendto(fd, answer.data, answer.size, 0, (struct sockaddr *)&client, client_size);
    text_free(&answer);
}

struct dns_stub *dns_stub_start(struct server *server, enum source source, struct capture *capture, int fd)
{
    struct dns_stub *stub = allocate(sizeof *stub);

    stub->server = server;
    stub->source = source;
    stub->capture = capture;
    stub->readable = event_new(server->loop, fd, EV_READ | EV_PERSIST, on_question, stub);
    event_add(stub->readable, NULL);
    return stub;
}

void dns_stub_free(struct dns_stub *stub)
{
    if (!stub)
        return;

    int fd = event_get_fd(stub->readable);
    log_unread(stub->server->log, stub->source, "dns", drops_count(fd));
    event_free(stub->readable);
    close(fd);
    free(stub);
}
