/* Bubblewrap before 0.10 cannot mount an overlay, and two mounts of one upper layer see stale files. So the
 * launcher mounts it once, in namespaces of its own, and every box binds it like any folder. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "launcher/ephemeral/disk.h"
#include "launcher/sandbox/linux/linux.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/helper.h"

enum { THREAD_EXIT_MS = 1000 };

/* Layers are named by descriptor, since a path may hold a comma or a colon. Without `volatile`, unmounting
 * would wait for the whole disk. */
static bool mount_overlay(const struct kept_run *run, size_t index, struct error *error)
{
    const char *tree = run->trees.items[index];
    char *upper = format_string("%s%s", run->copies, tree);
    char *work = format_string("%s/scratch/overlay-%zu", run->folder, index);
    struct stat status;
    bool is_ready = folder_make(upper, error) && folder_make(work, error);
    char *options = format_string(
        "userxattr,volatile,lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,workdir=/proc/self/fd/%d",
        open(tree, O_PATH), open(upper, O_PATH), open(work, O_PATH));
    bool mounted = is_ready
        && ((stat(tree, &status) == 0 && chmod(upper, (status.st_mode & ACCESSPERMS) | S_IRWXU) == 0
             && mount("dsh-airlock", tree, "overlay", 0, options) == 0)
            || fail_errno(error, "cannot mount an overlay on %s", tree));

    /* On a disk without user attributes the kernel mounts it all the same, and then fails to remove folders.
     */
    mounted = mounted
        && (setxattr(work, "user.airlock", "", 0, 0) == 0
            || fail_errno(error, "cannot set an attribute in %s", run->folder));
    free(options);
    free(work);
    free(upper);
    return mounted;
}

/* Holds the namespaces until the channel closes. */
static void build_overlays(void *owner, int channel)
{
    const struct kept_run *run = owner;
    struct error error;
    bool is_built = namespaces_make() || fail_errno(&error, "cannot make a user namespace");

    for (size_t i = 0; is_built && i < run->trees.count; i++)
        is_built = mount_overlay(run, i, &error);
    message_send_outcome(channel, is_built, &error);
    descriptor_await(channel);
}

/* Only a process with one thread may enter, and a thread that has been joined can linger for a moment. */
static bool enter_namespace(pid_t builder, const char *name)
{
    char *path = format_string("/proc/%d/ns/%s", builder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool entered = false;

    for (int i = 0; fd >= 0 && !(entered = setns(fd, 0) == 0) && errno == EINVAL && i < THREAD_EXIT_MS; i++)
        poll(NULL, 0, 1);
    descriptor_close(&fd);
    free(path);
    return entered;
}

/* The current folder is found again by its name, since what lies there has changed. Takes over `here`. */
static bool return_to(char *here)
{
    bool is_back = (here && chdir(here) == 0) || chdir("/") == 0;

    free(here);
    return is_back;
}

static bool join_builder(pid_t builder, int channel, struct error *error)
{
    if (!message_expect(channel, HELPER_TO_PARENT, MESSAGE_READY, NULL, "cannot mount an overlay", error))
        return false;

    char *here = getcwd(NULL, 0);
    bool joined = (enter_namespace(builder, "user") && enter_namespace(builder, "mnt"))
        || fail_errno(error, "cannot enter the overlay's namespaces");
    return_to(here);
    return joined;
}

bool disk_enter_overlay(const struct kept_run *run, struct error *error)
{
    struct helper builder;

    if (!helper_start(&builder, &(struct helper_task){build_overlays, (void *)run}, error))
        return false;

    bool entered = join_builder(builder.pid, builder.channel, error);
    helper_end(&builder);
    return entered;
}

bool disk_leave_overlay(const struct kept_run *run, struct error *error)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    char *here = getcwd(NULL, 0);
    bool left = true;

    for (size_t i = 0; left && i < run->trees.count; i++)
        left = umount2(run->trees.items[i], MNT_DETACH) == 0;

    /* From here on it may write only what the user may. */
    left = (left && (geteuid() == 0 || syscall(SYS_capset, &header, none) == 0))
        || fail_errno(error, "cannot leave the overlay");
    return return_to(here) && left;
}

bool disk_clone(const char *tree, const char *copy, struct error *error)
{
    return false;
}

bool disk_flush(const char *folder, struct error *error)
{
    int fd = open(folder, O_RDONLY | O_CLOEXEC);
    bool flushed = (fd >= 0 && syncfs(fd) == 0) || fail_errno(error, "cannot flush the disk of %s", folder);

    descriptor_close(&fd);
    return flushed;
}
