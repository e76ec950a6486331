/* Commands share one loopback, and a program that ignores the proxy shows no ticket. So we ask the kernel for
 * the socket at the far end of its connection, and look for that among a box's descriptors. Any doubt is a
 * no. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launcher/sandbox/linux/linux.h"
#include "lib/base/file.h"

/* The proxy waits for the answer, and a box chooses how many descriptors it has. */
enum { DESCRIPTOR_LIMIT = 65536, INFO_LIMIT = 4096 };

static bool read_end(int (*get)(int, struct sockaddr *, socklen_t *), int fd, uint8_t *family,
                     __be32 address[4], __be16 *port)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } end = {0};

    if (get(fd, &end.any, &(socklen_t){sizeof end}) != 0)
        return false;
    *family = (uint8_t)end.any.sa_family;
    *port = end.v4.sin_port;
    if (*family == AF_INET)
        *address = end.v4.sin_addr.s_addr;
    else
        memcpy(address, &end.v6.sin6_addr, sizeof end.v6.sin6_addr);
    return true;
}

/* Its inode, or 0. Once a connection is reset, the kernel may name a listener on that port, or a newer
 * client. */
static uint32_t find_far_end(int connection)
{
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } request = {
        {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        {.sdiag_protocol = IPPROTO_TCP, .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    struct {
        struct nlmsghdr head;
        struct inet_diag_msg body;
    } reply = {0};
    struct inet_diag_sockid *id = &request.body.id;
    uint8_t *family = &request.body.sdiag_family;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    bool is_found = read_end(getpeername, connection, family, id->idiag_src, &id->idiag_sport)
        && read_end(getsockname, connection, family, id->idiag_dst, &id->idiag_dport)
        && send(kernel, &request, sizeof request, 0) > 0
        && recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply
        && reply.head.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.body.id.idiag_dport == id->idiag_dport
        && read_end(getpeername, connection, family, id->idiag_src, &id->idiag_sport);

    descriptor_close(&kernel);
    return is_found ? reply.body.idiag_inode : 0;
}

static DIR *open_listing(int above, const char *name, const char *inner)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", name, inner);

    int fd = openat(above, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? NULL : fdopendir(fd);
}

/* The box's own /proc, which lists its processes and no others; or NULL. */
static DIR *open_processes(int init)
{
    char path[64];
    struct text info = {0};
    struct cursor rest, skipped;
    DIR *processes = NULL;

    snprintf(path, sizeof path, "/proc/self/fdinfo/%d", init);
    rest = file_read(path, INFO_LIMIT, &info, NULL) ? text_cursor(&info) : cursor_of("");
    if (cursor_take_until(&rest, "\nPid:\t", &skipped)
        && (rest = cursor_take_while(&rest, byte_is_digit)).size) {
        snprintf(path, sizeof path, "/proc/%.*s", CURSOR_FORMAT(rest));
        processes = open_listing(AT_FDCWD, path, "root/proc");
    }
    text_free(&info);
    /* If it has ended, its number may be another process's by now. */
    if (!processes || !descriptor_is_ready(init, 0))
        return processes;
    closedir(processes);
    return NULL;
}

static bool box_holds(int init, const char *link)
{
    DIR *processes = open_processes(init);
    size_t seen = 0;
    bool holds = false;

    for (const struct dirent *process; processes && !holds && (process = readdir(processes));) {
        DIR *descriptors =
            byte_is_digit(*process->d_name) ? open_listing(dirfd(processes), process->d_name, "fd") : NULL;

        for (const struct dirent *entry;
             descriptors && !holds && seen++ < DESCRIPTOR_LIMIT && (entry = readdir(descriptors));) {
            char target[32] = "";

            holds = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0
                && strcmp(target, link) == 0;
        }
        if (descriptors)
            closedir(descriptors);
    }
    if (processes)
        closedir(processes);
    return holds;
}

bool connection_is_from(int connection, const struct descriptors *inits)
{
    uint32_t inode = find_far_end(connection);
    char link[32];

    snprintf(link, sizeof link, "socket:[%u]", inode);
    for (size_t i = 0; inode && i < inits->count; i++)
        if (box_holds(inits->items[i], link))
            return true;
    return false;
}
