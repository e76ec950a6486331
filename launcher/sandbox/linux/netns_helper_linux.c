/* The netns helper: a child of the launcher that stands in the box's network and in none of its other
 * namespaces. It makes the proxy's sockets there, so the box needs no capability and the host shows no port.
 */
#include <errno.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "launcher/sandbox/forwards.h"
#include "launcher/sandbox/linux/linux.h"
#include "launcher/sandbox/listener.h"
#include "lib/net/socket.h"
#include "lib/process/helper.h"

enum { USUAL_PROXY_PORT = 3081 };

bool netns_choose_port(struct box_plan *plan, int proxy_channel, struct error *error)
{
    plan->proxy_port = USUAL_PROXY_PORT;
    while (ports_contain(&plan->local, plan->proxy_port) || ports_contain(&plan->published, plan->proxy_port)
           || forwards_use(&plan->forwards, plan->proxy_port))
        plan->proxy_port++;
    return true;
}

/* The user who made a user namespace has every capability in it. From the shared one, all boxes can be seen.
 */
static bool join(int network, int shared_user, struct error *error)
{
    int owner = shared_user >= 0 ? shared_user : ioctl(network, NS_GET_USERNS);

    return (owner >= 0 && setns(owner, CLONE_NEWUSER) == 0 && setns(network, CLONE_NEWNET) == 0)
        || fail_errno(error, "cannot enter the box's network");
}

static bool give_listeners(const struct box_plan *plan, int proxy_channel, struct error *error)
{
    for (size_t i = 0; i < plan->local.count; i++) {
        uint16_t port = plan->local.items[i];

        if (ports_contain(&plan->published, port))
            continue;
        if (!listener_give(proxy_channel, "local", listener_open("127.0.0.1", port), port, error))
            return false;

        int twin = listener_open("::1", port); /* the kernel may have no IPv6 */
        if (twin >= 0 && !listener_give(proxy_channel, "local", twin, port, error))
            return false;
    }
    if (!forwards_give(&plan->forwards, proxy_channel, error))
        return false;
    return listener_give(proxy_channel, "proxy", listener_open("127.0.0.1", plan->proxy_port),
                         plan->proxy_port, error);
}

/* Every address leads to the box's loopback, but IPv6 binds one that no device has only with IP_FREEBIND. */
static int listen_inside(const struct box_plan *plan, const char *text, uint16_t port)
{
    struct sockaddr_storage place;
    struct address address;

    if (ports_contain(&plan->published, port) || !address_parse(cursor_of(text), &address))
        return -1;

    socklen_t size = address_to_socket(&address, port, &place);
    int fd = socket(place.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0
        && (setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){1}, sizeof(int)) != 0
            || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0
            || bind(fd, (struct sockaddr *)&place, size) != 0 || listen(fd, SOMAXCONN) != 0))
        descriptor_close(&fd);
    return fd;
}

static void give_socket(const struct box_plan *plan, int channel, const cJSON *request)
{
    uint16_t port = (uint16_t)json_count(request, "port");
    const char *address = json_string(request, "listen");
    struct address loopback;

    address_parse(cursor_of("127.0.0.1"), &loopback);

    int fd = address ? listen_inside(plan, address, port) : socket_connect(&loopback, port);
    MESSAGE_SEND(channel, MESSAGE_SOCKET, with_fd(fd));
    descriptor_close(&fd);
}

/* A pidfd turns readable when its process ends. */
static void add_online_box(struct descriptors *online, int init)
{
    for (size_t i = online->count; i-- > 0;) {
        if (descriptor_is_ready(online->items[i], 0)) {
            close(online->items[i]);
            online->items[i] = online->items[--online->count];
        }
    }
    descriptors_add(online, init);
}

/* proxy/capture/netns_client.h has the other side. */
static void serve_requests(const struct box_plan *plan, int channel)
{
    struct descriptors online = {0};

    for (struct message request; (request = message_receive(channel, PROXY_TO_NETNS_HELPER)).type;
         message_free(&request)) {
        if (request.type == MESSAGE_ONLINE)
            add_online_box(&online, message_take_fd(&request));
        else if (request.type == MESSAGE_CLIENT)
            MESSAGE_SEND(channel, MESSAGE_CLIENT,
                         with_flag("is_online", connection_is_from(request.fd, &online)));
        else
            give_socket(plan, channel, request.body);
    }
    descriptors_close(&online);
}

struct task {
    const struct box_plan *plan;
    int network, proxy_channel, shared_user;
};

static void stand_in_network(void *owner, int channel)
{
    const struct task *task = owner;
    struct error error;
    bool is_ready = join(task->network, task->shared_user, &error)
        && give_listeners(task->plan, task->proxy_channel, &error)
        && capture_set_up(task->proxy_channel, &error);

    process_close_others(&(struct descriptors){&channel, 1});
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    if (message_send_outcome(channel, is_ready, &error))
        serve_requests(task->plan, channel);
}

static bool give_published(const struct box_plan *plan, int proxy_channel, struct error *error)
{
    for (size_t i = 0; i < plan->published.count; i++) {
        int fd = listener_open_published(plan->published.items[i], error);

        if (fd < 0 || !listener_give(proxy_channel, "publish", fd, plan->published.items[i], error))
            return false;
    }
    return true;
}

bool netns_connect(const struct box_plan *plan, int network, int proxy_channel, pid_t *pid,
                   struct error *error)
{
    int user = plan->role == BOX_COMMANDS ? plan->shared->user : -1;
    struct helper_task task = {stand_in_network,
                               &(struct task){plan, network, proxy_channel, user},
                               {(int[]){network, proxy_channel, user}, user < 0 ? 2 : 3}};
    struct helper helper;

    if (!helper_start(&helper, &task, error))
        return false;
    if (!message_expect(helper.channel, HELPER_TO_PARENT, MESSAGE_READY, NULL,
                        "cannot set up the box's network", error)) {
        helper_end(&helper);
        return false;
    }
    *pid = helper.pid;
    if (!listener_give(proxy_channel, "netns-helper", helper.channel, 0, error))
        return false;
    if (!give_published(plan, proxy_channel, error))
        return false;
    /* The proxy opens listeners of its own through the helper, and the box must find them there. */
    return listener_await_receipt(proxy_channel, error);
}
