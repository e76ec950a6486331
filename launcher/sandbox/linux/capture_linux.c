#include <arpa/inet.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "launcher/sandbox/linux/linux.h"
#include "launcher/sandbox/listener.h"
#include "lib/base/memory.h"
#include "lib/net/socket.h"

enum { DNS_PORT = 53, HEADERS_SIZE = 80, WATCH_BUFFER_SIZE = 4 << 20 };

#define LOAD(size, offset) BPF_STMT(BPF_LD | (size) | BPF_ABS, (offset))
#define IF_EQUAL(value, yes, no) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), (yes), (no))
#define RETURN(size) BPF_STMT(BPF_RET | BPF_K, (size))
#define IPV6_DESTINATION ((uint32_t)SKF_NET_OFF + 24)

/* Each filter passes the headers of a datagram or a first SYN that is not for a loopback address.
 * A raw IPv4 socket sees the IP header first; a raw IPv6 socket starts after it. This one also passes the
 * reset with which the loopback answers a SYN, whose sequence number is 0. */
static struct sock_filter ipv4_filter[] = {
    LOAD(BPF_B, 9),
    IF_EQUAL(IPPROTO_UDP, 0, 2),
    LOAD(BPF_B, 16),
    IF_EQUAL(IN_LOOPBACKNET, 11, 10),
    BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0), /* TCP */
    LOAD(BPF_B, 16),
    IF_EQUAL(IN_LOOPBACKNET, 3, 0),
    BPF_STMT(BPF_LD | BPF_B | BPF_IND, 13),
    BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TH_SYN | TH_ACK),
    IF_EQUAL(TH_SYN, 4, 5),
    BPF_STMT(BPF_LD | BPF_W | BPF_IND, 4), /* TCP on the loopback */
    IF_EQUAL(0, 0, 3),
    BPF_STMT(BPF_LD | BPF_B | BPF_IND, 13),
    IF_EQUAL(TH_RST | TH_ACK, 0, 1),
    RETURN(HEADERS_SIZE),
    RETURN(0),
};

static struct sock_filter ipv6_udp_filter[] = {
    LOAD(BPF_W, IPV6_DESTINATION),
    IF_EQUAL(0, 0, 6),
    LOAD(BPF_W, IPV6_DESTINATION + 4),
    IF_EQUAL(0, 0, 4),
    LOAD(BPF_W, IPV6_DESTINATION + 8),
    IF_EQUAL(0, 0, 2),
    LOAD(BPF_W, IPV6_DESTINATION + 12),
    IF_EQUAL(1, 1, 0),
    RETURN(HEADERS_SIZE),
    RETURN(0),
};

/* Lets ::1 through; the proxy ignores it. */
static struct sock_filter ipv6_tcp_filter[] = {
    LOAD(BPF_B, 13),
    BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TH_SYN | TH_ACK),
    IF_EQUAL(TH_SYN, 0, 1),
    RETURN(HEADERS_SIZE),
    RETURN(0),
};

static const struct watch {
    int family, protocol;
    const char *role;
    struct sock_fprog filter;
} watches[] = {
    {AF_INET, IPPROTO_TCP, "direct-tcp", {COUNT_OF(ipv4_filter), ipv4_filter}},
    {AF_INET, IPPROTO_UDP, "direct-udp", {COUNT_OF(ipv4_filter), ipv4_filter}},
    {AF_INET6, IPPROTO_TCP, "direct-tcp", {COUNT_OF(ipv6_tcp_filter), ipv6_tcp_filter}},
    {AF_INET6, IPPROTO_UDP, "direct-udp", {COUNT_OF(ipv6_udp_filter), ipv6_udp_filter}},
};

/* As `ip route add local default dev lo`. With no route, an attempt would fail before there was a packet to
 * see; with this one the box's own kernel refuses it. */
static bool route_all_to_loopback(int family)
{
    struct {
        struct nlmsghdr header;
        struct rtmsg route;
        struct rtattr attribute;
        uint32_t device;
    } request = {
        {sizeof request, RTM_NEWROUTE, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK},
        {.rtm_family = family,
         .rtm_table = RT_TABLE_MAIN,
         .rtm_protocol = RTPROT_BOOT,
         .rtm_scope = RT_SCOPE_HOST,
         .rtm_type = RTN_LOCAL},
        {RTA_LENGTH(sizeof request.device), RTA_OIF},
        if_nametoindex("lo"),
    };
    struct {
        struct nlmsghdr header;
        struct nlmsgerr outcome;
    } reply;
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    bool answered = fd >= 0 && send(fd, &request, sizeof request, 0) > 0
        && recv(fd, &reply, sizeof reply, 0) == sizeof reply;

    descriptor_close(&fd);
    if (answered)
        errno = -reply.outcome.error;
    return answered && reply.outcome.error == 0;
}

static int open_watch(const struct watch *watch)
{
    int fd = socket(watch->family, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, watch->protocol);

    if (fd >= 0
        && (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &watch->filter, sizeof watch->filter) != 0
            || setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){WATCH_BUFFER_SIZE}, sizeof(int)) != 0
            || (watch->family == AF_INET6
                && setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &(int){1}, sizeof(int)) != 0)))
        descriptor_close(&fd);
    return fd;
}

static bool give_watches(int proxy_channel, struct error *error)
{
    if (!route_all_to_loopback(AF_INET))
        return fail_errno(error, "cannot add a route in the box's network");

    bool has_ipv6 = route_all_to_loopback(AF_INET6);
    for (const struct watch *watch = watches; watch < watches + COUNT_OF(watches); watch++)
        if ((watch->family == AF_INET || has_ipv6)
            && !listener_give(proxy_channel, watch->role, open_watch(watch), 0, error))
            return false;
    return true;
}

static int open_dns_stub(void)
{
    struct sockaddr_in place = {AF_INET, htons(DNS_PORT), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0
        && (setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){WATCH_BUFFER_SIZE}, sizeof(int)) != 0
            || bind(fd, (struct sockaddr *)&place, sizeof place) != 0))
        descriptor_close(&fd);
    return fd;
}

bool capture_set_up(int proxy_channel, struct error *error)
{
    return give_watches(proxy_channel, error)
        && listener_give(proxy_channel, "dns", open_dns_stub(), DNS_PORT, error);
}
