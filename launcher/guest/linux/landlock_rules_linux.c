#include "launcher/guest/linux/landlock_rules.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/process/landlock.h"
#include "lib/process/process.h"

enum { WRITING = ACCESS_WRITE | ACCESS_TRUNCATE };

/* A stream can be opened anew through /proc, but only as it is open. A pipe takes no rule, and needs none. */
static void grant_streams(const struct landlock *landlock)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        int mode = fcntl(fd, F_GETFL) & O_ACCMODE;

        landlock_try_fd(landlock, fd,
                        (mode != O_WRONLY ? ACCESS_READ : 0) | (mode != O_RDONLY ? WRITING : 0));
    }
}

/* One may have gone since the run began. A folder in its place would bring all the sockets in it. */
static void grant_socket(struct landlock *landlock, const char *path)
{
    struct stat status;

    if (path_status(path, &status) && S_ISSOCK(status.st_mode))
        landlock_grant(landlock, path, ACCESS_REACH_SOCKET);
}

/* The mounts already decide what can be written. These rules add what mounts miss: a FIFO in a read-only
 * folder, and a stream's file, which lies outside the box's root. Sockets that the box makes itself stay in
 * reach with no rule. */
bool landlock_rules_confine(const struct guest_rules *rules, struct error *error)
{
    /* The first version forbids every rename from one folder to another. */
    if (!landlock_handles(ACCESS_REFER))
        return true;

    struct landlock landlock =
        landlock_begin(ACCESS_READ | WRITING | ACCESS_REFER | ACCESS_REACH_SOCKET, true);
    grant_streams(&landlock);
    landlock_grant(&landlock, "/", ACCESS_READ | ACCESS_REFER);
    landlock_grant(&landlock, "/dev", WRITING);
    landlock_grant(&landlock, "/proc", WRITING);
    landlock_grant_all(&landlock, &rules->writable, WRITING);
    for (size_t i = 0; i < rules->sockets.count; i++)
        grant_socket(&landlock, rules->sockets.items[i]);
    if (rules->shared_sockets)
        landlock_grant(&landlock, rules->shared_sockets, ACCESS_REACH_SOCKET);
    return landlock_enforce(&landlock, error);
}

bool rule_writes_but_denies(const struct path_rule *rule, unsigned right)
{
    return rule->allowed & RIGHT_WRITE && rule->denied & right;
}

bool rule_needs_landlock(const struct path_rule *rule)
{
    return rule_writes_but_denies(rule, RIGHT_CREATE | RIGHT_DELETE)
        || (strcmp(rule->path, "/") == 0 && rule->denied & RIGHT_EXECUTE);
}

static bool holds_undeletable(const struct rights *rights, const struct path_rule *folder)
{
    for (size_t i = 0; i < rights->count; i++)
        if (rule_writes_but_denies(&rights->rules[i], RIGHT_DELETE)
            && path_is_within(rights->rules[i].path, folder->path))
            return true;
    return false;
}

bool is_mount_point(const char *path)
{
    struct statx status;

    return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, 0, &status) == 0
        && !(status.stx_attributes_mask & ~status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

bool rights_need_deleter(const struct rights *rights)
{
    return holds_undeletable(rights, &(struct path_rule){"/"});
}

/* A grant stays with a folder that is renamed, so where the deleter can serve, only those that cannot be
 * renamed get one. */
static bool keeps_delete(const struct rights *rights, const struct path_rule *rule, bool has_deleter)
{
    return rule->allowed & RIGHT_DELETE
        && (!has_deleter || (!holds_undeletable(rights, rule) && is_mount_point(rule->path)));
}

/* A path that is missing, or lies behind a link by now, gets nothing. */
static void grant_rule(struct landlock *landlock, const struct path_rule *rule, bool deletes)
{
    int folder = path_open_parent(rule->path);
    int fd = folder < 0
        ? -1
        : openat(folder, rule->path[1] ? path_name(rule->path) : ".", O_PATH | O_NOFOLLOW | O_CLOEXEC);

    landlock_grant_fd(landlock, fd,
                      (rule->allowed & RIGHT_EXECUTE ? ACCESS_EXECUTE : 0)
                          | (rule->allowed & RIGHT_CREATE ? ACCESS_CREATE : 0)
                          | (deletes ? ACCESS_DELETE : 0));
    descriptor_close(&fd);
    descriptor_close(&folder);
}

bool landlock_rules_enforce(const struct rights *rights, struct error *error)
{
    bool is_needed = false, has_deleter = rights_need_deleter(rights);

    for (size_t i = 0; i < rights->count; i++)
        is_needed |= rule_needs_landlock(&rights->rules[i]);
    if (!is_needed)
        return true;

    struct landlock landlock =
        landlock_begin(ACCESS_EXECUTE | ACCESS_CREATE | ACCESS_DELETE | ACCESS_REFER, false);
    landlock_grant(&landlock, "/", ACCESS_REFER);
    for (size_t i = 0; i < rights->count; i++)
        grant_rule(&landlock, &rights->rules[i], keeps_delete(rights, &rights->rules[i], has_deleter));
    return landlock_enforce(&landlock, error);
}
