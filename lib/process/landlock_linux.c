#include "lib/process/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/process/process.h"

enum { ABI_REFER = 2, ABI_TRUNCATE = 3, ABI_SIGNAL = 6, ABI_REACH_SOCKET = 9, SCOPE_SIGNAL = 1 << 1 };
enum { FOR_FOLDERS_ONLY = ACCESS_LIST | ACCESS_DELETE | ACCESS_CREATE | ACCESS_REFER };

static long abi(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

static uint64_t known_access(void)
{
    long version = abi();

    return (version >= 1 ? ACCESS_REFER - 1 : 0) | (version >= ABI_REFER ? ACCESS_REFER : 0)
        | (version >= ABI_TRUNCATE ? ACCESS_TRUNCATE : 0)
        | (version >= ABI_REACH_SOCKET ? ACCESS_REACH_SOCKET : 0);
}

bool landlock_handles(uint64_t access)
{
    return (known_access() & access) == access;
}

bool landlock_stops_signals(void)
{
    return abi() >= ABI_SIGNAL;
}

struct landlock landlock_begin(uint64_t access, bool stops_signals)
{
    struct {
        uint64_t files, network, scopes;
    } handled = {access & known_access(), 0, stops_signals && landlock_stops_signals() ? SCOPE_SIGNAL : 0};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);

    return (struct landlock){ruleset, handled.files, ruleset < 0 ? errno : 0};
}

bool landlock_try_fd(const struct landlock *landlock, int fd, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {access & landlock->handled, fd};
    struct stat status;

    if (fstat(fd, &status) == 0 && !S_ISDIR(status.st_mode))
        rule.allowed_access &= ~(uint64_t)FOR_FOLDERS_ONLY;
    return !rule.allowed_access
        || syscall(SYS_landlock_add_rule, landlock->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

void landlock_grant_fd(struct landlock *landlock, int fd, uint64_t access)
{
    if (fd >= 0 && !landlock->cause && !landlock_try_fd(landlock, fd, access))
        landlock->cause = errno;
}

void landlock_grant(struct landlock *landlock, const char *path, uint64_t access)
{
    int fd = open(path, O_PATH | O_CLOEXEC);

    landlock_grant_fd(landlock, fd, access);
    descriptor_close(&fd);
}

void landlock_grant_all(struct landlock *landlock, const struct strings *paths, uint64_t access)
{
    for (size_t i = 0; i < paths->count; i++)
        landlock_grant(landlock, paths->items[i], access);
}

bool landlock_enforce(struct landlock *landlock, struct error *error)
{
    errno = landlock->cause;

    bool is_enforced = (!landlock->cause && syscall(SYS_landlock_restrict_self, landlock->ruleset, 0) == 0)
        || fail_errno(error, "cannot apply the Landlock rules");
    descriptor_close(&landlock->ruleset);
    return is_enforced;
}
