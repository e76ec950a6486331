#include <linux/magic.h>
#include <sys/vfs.h>

#include "launcher/os/walk.h"
#include "lib/base/memory.h"

bool walk_trusts_times(const char *folder)
{
    static const uint32_t kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    struct statfs disk = {0};

    statfs(folder, &disk);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if ((uint32_t)disk.f_type == kinds[i])
            return true;
    return false;
}
