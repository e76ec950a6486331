/* chflags and access lists. Seatbelt could deny the first, but Python's shutil.copy2() would then fail. */
#include "launcher/os/locks.h"

#include <fcntl.h>
#include <sys/acl.h>
#include <sys/attr.h>
#include <sys/stat.h>
#include <unistd.h>

void locks_lift(int folder, const char *name)
{
    struct attrlist which = {.bitmapcount = ATTR_BIT_MAP_COUNT, .commonattr = ATTR_CMN_FLAGS};
    struct stat status = {0};

    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW);

    uint32_t flags = status.st_flags & ~(uint32_t)(UF_IMMUTABLE | UF_APPEND);
    if (flags != status.st_flags)
        setattrlistat(folder, name, &which, &flags, sizeof flags, FSOPT_NOFOLLOW);

    int fd = openat(folder, name, O_RDONLY | O_SYMLINK | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;

    acl_t empty = acl_init(0);
    acl_set_fd(fd, empty);
    acl_free(empty);
    close(fd);
}
