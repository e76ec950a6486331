#include "proxy/capture/dns_stub.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/net/drops.h"
#include "lib/wire/dns.h"

enum { QUESTION_LIMIT = 512, DNS_PORT = 53, IPV4_OFFSET = 12 };

struct dns_stub {
    struct server *server;
    enum source source;
    struct event *readable;
    uint64_t question_count;
    struct {
        char name[DNS_NAME_TEXT_SIZE];
        uint64_t last_asked;
    } assignments[CAPTURE_ADDRESS_COUNT];
};

/* A new name takes the address that has gone unasked for longest. */
static struct address assign_address(struct dns_stub *stub, const char name[DNS_NAME_TEXT_SIZE])
{
    size_t chosen = 0;

    for (size_t i = 0; i < CAPTURE_ADDRESS_COUNT; i++) {
        if (strcmp(stub->assignments[i].name, name) == 0) {
            chosen = i;
            break;
        }
        if (stub->assignments[i].last_asked < stub->assignments[chosen].last_asked)
            chosen = i;
    }
    memcpy(stub->assignments[chosen].name, name, strlen(name) + 1);
    stub->assignments[chosen].last_asked = ++stub->question_count;
    return capture_address(chosen);
}

static void on_question(evutil_socket_t fd, short what, void *owner)
{
    struct dns_stub *stub = owner;
    struct sockaddr_storage client;
    socklen_t client_size = sizeof client;
    char message[QUESTION_LIMIT];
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

    bool gets_address = log_dns(stub->server->log, stub->source, *question.name ? question.name : ".")
        && question.type == DNS_TYPE_A;
    if (gets_address)
        address = assign_address(stub, question.name);
    dns_add_answer(&answer, &question,
                   (struct cursor){(char *)address.bytes + IPV4_OFFSET, gets_address ? 4 : 0});
    sendto(fd, answer.data, answer.size, 0, (struct sockaddr *)&client, client_size);
    text_free(&answer);
}

struct dns_stub *dns_stub_start(struct server *server, enum source source, int fd)
{
    struct dns_stub *stub = allocate(sizeof *stub);

    stub->server = server;
    stub->source = source;
    stub->readable = event_new(server->loop, fd, EV_READ | EV_PERSIST, on_question, stub);
    event_add(stub->readable, NULL);
    return stub;
}

const char *dns_stub_name(const struct dns_stub *stub, const struct address *address)
{
    for (size_t i = 0; stub && i < CAPTURE_ADDRESS_COUNT; i++) {
        struct address assigned = capture_address(i);

        if (address_equals(&assigned, address))
            return stub->assignments[i].name;
    }
    return NULL;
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
