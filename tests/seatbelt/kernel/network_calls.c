/* The calls that give a socket an address. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <resolv.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/seatbelt/kernel/file_check.h"
#include "tests/seatbelt/kernel/process.h"

#define RESOLVER_SOCKET "/private/var/run/mDNSResponder"

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
    char terminated[sizeof(struct sockaddr_un) + 1];
};

/* "localhost" is every address of the Mac, and here it has only those of loopback. */
static struct socket_end end_of(const union address *address)
{
    if (address->any.sa_family == AF_INET) {
        uint32_t host = ntohl(address->v4.sin_addr.s_addr);

        return (struct socket_end){true, host == INADDR_LOOPBACK || host == INADDR_ANY,
                                   ntohs(address->v4.sin_port)};
    }

    const struct in6_addr *host = &address->v6.sin6_addr;
    return (struct socket_end){true, IN6_IS_ADDR_LOOPBACK(host) || IN6_IS_ADDR_UNSPECIFIED(host),
                               ntohs(address->v6.sin6_port)};
}

/* The protocol and own address of the socket in the first argument. */
static bool describe_socket(const struct call *call, enum protocol *protocol, union address *own)
{
    int copy = process_copy_descriptor(call->thread, (int)call->arguments[0]), type;

    if (copy < 0)
        return false;

    bool is_socket = getsockopt(copy, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0
        && getsockname(copy, &own->any, &(socklen_t){sizeof own->local}) == 0;
    close(copy);
    if (!is_socket)
        return false;
    *protocol = own->any.sa_family == AF_UNIX ? PROTOCOL_UNIX
        : type == SOCK_STREAM                 ? PROTOCOL_TCP
                                              : PROTOCOL_UDP;
    return true;
}

static int check_unix_path(const struct call *call, const char *path)
{
    bool is_outbound = strcmp(call->kind->operation, "network-outbound") == 0;

    return call_check(call,
                      &(struct request){call->kind->operation, path, .protocol = PROTOCOL_UNIX,
                                        .local.exists = !is_outbound, .remote.exists = is_outbound});
}

static int check_unix(const struct call *call, const char *name)
{
    bool binds = strcmp(call->kind->operation, "network-bind") == 0;
    struct file file;

    if (!*name)
        return ENOENT; /* a Mac has no abstract sockets */

    int failure = lookup_path(call, AT_FDCWD, name, !binds, &file);
    if (failure)
        return failure;
    if (binds == (file.mode != 0))
        return binds ? EADDRINUSE : ENOENT;
    file.mode = S_IFSOCK;
    failure = binds ? file_check(call, "file-write-create", &file) : 0;
    return failure ? failure : check_unix_path(call, file.path);
}

/* A server of resolv.conf stands for the socket through which a Mac looks up every name. */
static bool is_resolver(const union address *address)
{
    if (!(_res.options & RES_INIT))
        res_init();
    for (int i = 0; address->any.sa_family == AF_INET && i < _res.nscount; i++)
        if (_res.nsaddr_list[i].sin_addr.s_addr == address->v4.sin_addr.s_addr
            && _res.nsaddr_list[i].sin_port == address->v4.sin_port)
            return true;
    return false;
}

/* `address` is the far end of what is outbound, and otherwise the near one. */
static int check_address(const struct call *call, const union address *address)
{
    struct request request = {call->kind->operation};
    sa_family_t family = address->any.sa_family;
    union address own = {0};

    if (family == AF_UNIX)
        return check_unix(call, address->local.sun_path);
    if ((family != AF_INET && family != AF_INET6) || !describe_socket(call, &request.protocol, &own))
        return CALL_PROCEEDS;
    if (strcmp(request.operation, "network-outbound") != 0) {
        request.local = end_of(address);
        return call_check(call, &request);
    }
    request.local = end_of(&own);
    request.remote = end_of(address);
    return is_resolver(address) ? check_unix_path(call, RESOLVER_SOCKET) : call_check(call, &request);
}

static int check_address_at(const struct call *call, uint64_t pointer, socklen_t size)
{
    union address address = {0};

    if (!pointer || !size)
        return CALL_PROCEEDS;
    if (!process_read(call->thread, pointer, &address,
                      size < sizeof address.local ? size : sizeof address.local))
        return EFAULT;
    return check_address(call, &address);
}

static int handle_bind_or_connect(const struct call *call)
{
    return check_address_at(call, call->arguments[1], (socklen_t)call->arguments[2]);
}

static int handle_sendto(const struct call *call)
{
    return check_address_at(call, call->arguments[4], (socklen_t)call->arguments[5]);
}

static int check_message(const struct call *call, uint64_t pointer)
{
    struct msghdr message;

    if (!process_read(call->thread, pointer, &message, sizeof message))
        return EFAULT;
    return check_address_at(call, (uintptr_t)message.msg_name, message.msg_namelen);
}

static int handle_sendmsg(const struct call *call)
{
    return check_message(call, call->arguments[1]);
}

static int handle_sendmmsg(const struct call *call)
{
    int refusal = 0;

    for (unsigned i = 0; !refusal && i < (unsigned)call->arguments[2]; i++)
        refusal = check_message(call, call->arguments[1] + i * sizeof(struct mmsghdr));
    return refusal;
}

static int handle_listen(const struct call *call)
{
    union address own = {0};
    enum protocol protocol;

    return describe_socket(call, &protocol, &own) ? check_address(call, &own) : CALL_PROCEEDS;
}

/* A Mac lists its interfaces through a sysctl, where Linux uses netlink. */
static int handle_socket(const struct call *call)
{
    int domain = (int)call->arguments[0];

    if (domain == AF_NETLINK)
        return call_check(call, &(struct request){"sysctl-read", .name = "net.routetable.0.0.3.0"});
    return domain == AF_INET || domain == AF_INET6 || domain == AF_UNIX ? CALL_PROCEEDS : EAFNOSUPPORT;
}

const struct call_kind network_calls[] = {
    {"socket", handle_socket, "sysctl-read"},
    {"bind", handle_bind_or_connect, "network-bind"},
    {"listen", handle_listen, "network-inbound"},
    {"connect", handle_bind_or_connect, "network-outbound"},
    {"sendto", handle_sendto, "network-outbound"},
    {"sendmsg", handle_sendmsg, "network-outbound"},
    {"sendmmsg", handle_sendmmsg, "network-outbound"},
    {0},
};
