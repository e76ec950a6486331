#include <sys/clonefile.h>
#include <unistd.h>

#include "launcher/ephemeral/disk.h"

bool disk_enter_overlay(const struct kept_run *run, struct error *error)
{
    return fail(error, "macOS has no overlays");
}

bool disk_leave_overlay(const struct kept_run *run, struct error *error)
{
    return true;
}

bool disk_clone(const char *tree, const char *copy, struct error *error)
{
    return clonefile(tree, copy, CLONE_NOFOLLOW | CLONE_NOOWNERCOPY) == 0
        || fail_errno(error, "cannot clone %s into the state folder", tree);
}

bool disk_flush(const char *folder, struct error *error)
{
    return sync_volume_np(folder, SYNC_VOLUME_FULLSYNC | SYNC_VOLUME_WAIT) == 0
        || fail(error, "cannot flush the disk of %s", folder);
}
