#include "proxy/capture/direct.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/net/drops.h"
#include "lib/wire/ipv4.h"

enum { HEADERS_SIZE = 80, PACKETS_AT_ONCE = 256, PACKETS_AT_THE_END = 64 * 1024 };

struct attempt {
    struct address address;
    uint16_t source_port, port;
};

struct direct_watch {
    struct direct_watch *next;
    struct server *server;
    const struct capture *capture;
    struct event *readable;
    bool is_tcp;
    enum source source;
    struct attempt last; /* a stream of datagrams is one attempt */
};

/* Or the user would be told to allow what is trapped, denied or allowed already. */
static void add_rule(struct log_verdict *about, const struct policy *policy)
{
    struct host host;

    if (!host_parse(cursor_of(about->host), &host, NULL))
        return;

    struct decision decision = policy_decide(policy, &host, about->port);
    if (decision.rule) {
        about->reason = decision.reason;
        about->rule = decision.rule->text;
    }
}

static void note_vacant_port(struct vacant_ports *ports, uint16_t port)
{
    for (size_t i = 0; i < ports->count; i++)
        if (ports->items[i] == port)
            return;
    if (ports->count < COUNT_OF(ports->items))
        ports->items[ports->count++] = port;
}

static void record(struct direct_watch *watch, const struct attempt *attempt)
{
    const char *name = capture_name(watch->capture, &attempt->address);
    bool is_captured = watch->is_tcp && capture_listens(watch->capture, &attempt->address, attempt->port);
    char text[INET6_ADDRSTRLEN];

    /* Of IPv4's loopback the filter passes only resets. */
    if (watch->is_tcp && address_is_ipv4(&attempt->address)
        && address_scope(&attempt->address) == SCOPE_LOOPBACK)
        note_vacant_port(&watch->server->vacant_ports, attempt->source_port);
    if (is_captured || address_scope(&attempt->address) == SCOPE_LOOPBACK
        || (!watch->is_tcp && memcmp(attempt, &watch->last, sizeof *attempt) == 0))
        return;
    watch->last = *attempt;
    address_format(&attempt->address, text);

    struct log_verdict about = {
        .host = name && *name ? name : text, .port = attempt->port, .source = watch->source};
    if (watch->is_tcp)
        add_rule(&about, watch->server->policy);
    log_verdict_note_trap(&about, watch->server->policy);
    BEST_EFFORT(log_direct_under_rule(watch->server->log, &about, watch->is_tcp ? "tcp" : "udp"));
}

static bool read_packet(struct direct_watch *watch)
{
    char bytes[HEADERS_SIZE];
    union {
        struct cmsghdr header;
        char bytes[64];
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(event_get_fd(watch->readable), &message, 0);
    struct cursor packet = {bytes, size};
    struct attempt attempt = {0};

    if (size < 0)
        return false;
    if (message.msg_controllen)
        memcpy(attempt.address.bytes, CMSG_DATA(&control.header), sizeof attempt.address.bytes);
    if ((message.msg_controllen || ipv4_take_header(&packet, &attempt.address))
        && cursor_take_u16(&packet, &attempt.source_port) && cursor_take_u16(&packet, &attempt.port))
        record(watch, &attempt);
    return true;
}

static void on_packets(evutil_socket_t fd, short what, void *watch)
{
    for (int i = 0; i < PACKETS_AT_ONCE && read_packet(watch); i++)
        continue;
}

void direct_watch_start(struct direct_watch **list, struct server *server, enum source source,
                        const struct capture *capture, int fd, bool is_tcp)
{
    struct direct_watch *watch = allocate(sizeof *watch);

    *watch = (struct direct_watch){
        *list,  server, capture, event_new(server->loop, fd, EV_READ | EV_PERSIST, on_packets, watch),
        is_tcp, source};
    event_add(watch->readable, NULL);
    *list = watch;
}

void direct_watch_finish(struct direct_watch *list)
{
    for (struct direct_watch *next; list; list = next) {
        int fd = event_get_fd(list->readable);

        for (int i = 0; i < PACKETS_AT_THE_END && read_packet(list); i++)
            continue;
        log_unread(list->server->log, list->source, "direct", drops_count(fd));
        next = list->next;
        event_free(list->readable);
        close(fd);
        free(list);
    }
}
