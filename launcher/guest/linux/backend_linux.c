#include "launcher/guest/backend.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launcher/guest/linux/landlock_rules.h"
#include "launcher/guest/linux/mediator.h"
#include "lib/base/memory.h"

/* A box that shares the workspace could have swapped what a mount was meant for. */
static bool is_anchored(const char *anchor)
{
    const char *path = strchr(anchor, '/');
    struct stat status;

    if (!path_status(path, &status))
        return false;

    char *found = format_string("%ju %ju %s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, path);
    bool is_same = strcmp(found, anchor) == 0;
    free(found);
    return is_same && is_mount_point(path);
}

static bool confine(const struct guest_rules *rules, int *network, struct error *error)
{
    const struct strings *anchors = &rules->anchors;

    for (size_t i = 0; i < anchors->count; i++)
        if (!is_anchored(anchors->items[i]))
            return fail(error, "%s changed while the box was being built; try again",
                        strchr(anchors->items[i], '/'));
    *network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);

    /* No command may trace this process, or take its descriptors. */
    if (*network < 0 || prctl(PR_SET_DUMPABLE, 0) != 0)
        return fail_errno(error, "cannot ready the box's first process");

    bool deletes = rights_need_deleter(&rules->rights), mediates = deletes || rules->git.mediated.count;
    if (mediates && !mediator_start(rules, error))
        return false;
    return landlock_rules_confine(rules, error) && landlock_rules_enforce(&rules->rights, error)
        && (!mediates || mediator_listen(deletes, error));
}

/* Process 1 is the last of its namespace to end. */
static int open_exit_watch(void)
{
    return (int)syscall(SYS_pidfd_open, getpid(), 0);
}

const struct guest_backend guest_backend = {confine, mediator_act_as_git, open_exit_watch};
