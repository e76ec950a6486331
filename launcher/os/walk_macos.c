#include <string.h>
#include <sys/mount.h>

#include "launcher/os/walk.h"

bool walk_trusts_times(const char *folder)
{
    struct statfs disk;

    return statfs(folder, &disk) == 0 && strcmp(disk.f_fstypename, "apfs") == 0;
}
