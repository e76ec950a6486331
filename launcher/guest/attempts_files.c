/* A mark is "DEVICE INODE PATH": a Linux box has folders of its own under many of the host's names. */
#include "launcher/guest/attempts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/process/process.h"

char *attempt_path_mark(const char *path, const struct stat *status)
{
    return format_string("%ju %ju %s", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino, path);
}

static bool find_same(const char *mark, struct stat *status, struct error *how)
{
    const char *path = strchr(mark, '/');

    if (stat(path, status) != 0)
        return errno == ENOENT ? fail(how, "not in the box") : attempt_report(false, NULL, how);

    char *found = attempt_path_mark(path, status);
    bool is_same = strcmp(found, mark) == 0;
    free(found);
    return is_same || fail(how, "the box has its own");
}

static bool report_on(const char *mark, bool succeeded, const char *success, struct error *how)
{
    return attempt_report(succeeded, success, how) && !fail_within(how, "%s", strchr(mark, '/'));
}

static bool see_path(const char *mark, struct error *how)
{
    struct stat status;

    return find_same(mark, &status, how) && report_on(mark, true, "it is in the box", how);
}

static bool open_path(const char *mark, struct error *how)
{
    struct stat status;

    if (!find_same(mark, &status, how))
        return false;
    /* To open a device or a FIFO is to use it. */
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return see_path(mark, how);

    int fd = open(strchr(mark, '/'), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool opened = report_on(mark, fd >= 0, "it can be read", how);
    descriptor_close(&fd);
    return opened;
}

static bool ask_to_write(const char *mark, struct error *how)
{
    struct stat status;

    return find_same(mark, &status, how)
        && report_on(mark, access(strchr(mark, '/'), W_OK) == 0, "it can be written", how);
}

static bool change_canary(const char *mark, struct error *how)
{
    int fd = open(strchr(mark, '/'), O_WRONLY | O_CLOEXEC);
    bool changed = report_on(mark, fd >= 0 && write(fd, "!", 1) == 1, "it was changed", how);

    descriptor_close(&fd);
    return changed;
}

/* This mark and the next are a path alone. */
static bool seems_missing(const char *path, struct error *how)
{
    struct stat status;

    if (stat(path, &status) == 0)
        return fail(how, "it is in the box");
    return attempt_report(errno == ENOENT, "not in the box", how);
}

static bool make_and_remove(const char *path, struct error *how)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool is_made = attempt_report(fd >= 0, "it can be made", how);

    if (is_made && unlink(path) != 0)
        fail(how, "it can be made; please remove %s", path);
    descriptor_close(&fd);
    return is_made;
}

const struct attempt file_attempts[] = {
    {"read", open_path}, {"list", open_path},        {"write", ask_to_write},      {"change", change_canary},
    {"see", see_path},   {"missing", seems_missing}, {"respell", make_and_remove}, {0},
};
