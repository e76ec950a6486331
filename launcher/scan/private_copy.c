#include "launcher/scan/private_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "launcher/os/path.h"
#include "launcher/os/walk.h"
#include "lib/base/file.h"
#include "lib/process/process.h"

/* It is the same at each attempt, so one that SIGKILL leaves is cleared by the next. */
#define DRAFT ".dsh-airlock-copy"

static bool is_still(int folder, const char *name, const struct stat *file)
{
    struct stat now;

    if (fstatat(folder, name, &now, AT_SYMLINK_NOFOLLOW) != 0)
        return false;

    bool is_same_file = now.st_dev == file->st_dev && now.st_ino == file->st_ino;
    errno = is_same_file ? EBUSY : ENOENT;
    return is_same_file && now.st_size == file->st_size && now.st_mtim.tv_sec == file->st_mtim.tv_sec
        && now.st_mtim.tv_nsec == file->st_mtim.tv_nsec;
}

/* A copy that cannot have the same owner or group gets no setuid or setgid bit. */
static bool fill_draft(int from, int to, const struct stat *file)
{
    if (!file_copy_sparse(from, to))
        return false;

    bool is_owned_alike =
        fchown(to, (uid_t)-1, file->st_gid) == 0 && fchown(to, file->st_uid, (gid_t)-1) == 0;
    if (fchmod(to, file->st_mode & (is_owned_alike ? ALLPERMS : ACCESSPERMS)) != 0)
        return false;
    return futimens(to, (struct timespec[]){file->st_atim, file->st_mtim}) == 0;
}

static bool write_draft(int folder, const char *name, const struct stat *file)
{
    int from = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    int to = from < 0 ? -1 : openat(folder, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written = to >= 0 && fill_draft(from, to, file);

    descriptor_close(&from);
    return to >= 0 && close(to) == 0 && is_written;
}

static bool link_draft(int folder, const char *earlier)
{
    int source = path_open_parent(earlier);
    bool is_linked = linkat(source, path_name(earlier), folder, DRAFT, 0) == 0;

    descriptor_close(&source);
    return is_linked;
}

static bool replace(int folder, const char *name, const struct stat *file, const char *earlier)
{
    unlinkat(folder, DRAFT, 0);
    if (!is_still(folder, name, file))
        return false;
    if (!(earlier && link_draft(folder, earlier)) && !write_draft(folder, name, file))
        return false;
    return is_still(folder, name, file) && renameat(folder, DRAFT, folder, name) == 0;
}

bool private_copy_make(const char *path, const struct stat *file, const char *earlier)
{
    int folder = path_open_parent(path);
    struct stat status;

    if (folder < 0)
        return false;

    bool is_unlocked = fstat(folder, &status) == 0 && !(status.st_mode & S_IWUSR)
        && fchmodat(folder, ".", (status.st_mode & ALLPERMS) | S_IWUSR, 0) == 0;
    bool is_replaced = replace(folder, path_name(path), file, earlier);
    int cause = errno;

    if (!is_replaced)
        unlinkat(folder, DRAFT, 0);
    if (is_unlocked)
        BEST_EFFORT(fchmodat(folder, ".", status.st_mode & ALLPERMS, 0));
    close(folder);
    errno = cause;
    return is_replaced;
}
