/* One box cannot mount what another has made. So the shared temp folder is made in a mount namespace around
 * them all, and each box's root is made in a copy of that. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "launcher/sandbox/linux/kernel_limits.h"
#include "launcher/sandbox/linux/linux.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"
#include "lib/process/helper.h"

bool setting_write(const char *path, const char *value)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool written = fd >= 0 && file_write_all(fd, cursor_of(value));

    descriptor_close(&fd);
    return written;
}

bool namespaces_make(void)
{
    char *users = format_string("%u %u 1", geteuid(), geteuid());
    char *groups = format_string("%u %u 1", getegid(), getegid());
    bool made = unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && setting_write("/proc/self/setgroups", "deny")
        && setting_write("/proc/self/uid_map", users) && setting_write("/proc/self/gid_map", groups);

    free(users);
    free(groups);
    return made;
}

static void make_shared_namespaces(void *owner, int channel)
{
    const struct shared_namespaces *shared = owner;
    uintmax_t size = kernel_limits_temp_size(shared->limits, "/tmp");
    char options[96];
    struct error error;

    snprintf(options, sizeof options, "mode=0755,size=%ju,nr_inodes=%ju", size, size / INODE_COST);
    if (!namespaces_make()
        || mount("tmpfs", shared->temp_source, "tmpfs", MS_NOSUID | MS_NODEV, options) != 0) {
        fail_errno(&error, "cannot make a namespace");
        message_send_outcome(channel, false, &error);
        return;
    }
    MESSAGE_SEND(channel, MESSAGE_NAMESPACE, with_fd(open("/proc/self/ns/user", O_RDONLY)));
    MESSAGE_SEND(channel, MESSAGE_NAMESPACE, with_fd(open("/proc/self/ns/mnt", O_RDONLY)));
}

static bool receive_namespace(int channel, int *fd, struct error *error)
{
    struct message message;
    struct error complaint;
    bool has_come = message_expect(channel, NAMESPACE_HELPER_TO_LAUNCHER, MESSAGE_NAMESPACE, &message,
                                   "cannot make a namespace", &complaint);

    *fd = message_take_fd(&message);
    message_free(&message);
    return has_come || backend->explain(complaint.text, error);
}

void shared_namespaces_name(struct shared_namespaces *shared, const char *state)
{
    *shared = (struct shared_namespaces){copy_string("/tmp"), path_resolve_from(state, cursor_of("temp")), -1,
                                         -1, -1};
}

bool shared_namespaces_open(struct shared_namespaces *shared, struct error *error)
{
    struct helper helper;

    if (!folder_make(shared->temp_source, error)
        || !helper_start(&helper, &(struct helper_task){make_shared_namespaces, shared}, error))
        return false;

    bool is_open = receive_namespace(helper.channel, &shared->user, error)
        && receive_namespace(helper.channel, &shared->mounts, error);
    helper_end(&helper);
    return is_open;
}

void shared_namespaces_close(struct shared_namespaces *shared)
{
    if (shared->temp) {
        descriptor_close(&shared->user);
        descriptor_close(&shared->mounts);
        descriptor_close(&shared->network);
    }
    free(shared->temp);
    free(shared->temp_source);
    *shared = (struct shared_namespaces){0};
}

bool namespaces_join(const struct shared_namespaces *shared)
{
    return setns(shared->user, CLONE_NEWUSER) == 0 && setns(shared->mounts, CLONE_NEWNS) == 0
        && (shared->network < 0 || setns(shared->network, CLONE_NEWNET) == 0) && unshare(CLONE_NEWNS) == 0;
}
