#include "tests/seatbelt/kernel/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/seatbelt/kernel/file_check.h"
#include "tests/seatbelt/kernel/process.h"

enum { LINK_LIMIT = 32 };

struct walk {
    const struct call *call;
    struct file *file; /* how far it has come; the root is an empty path */
    int links;
};

static bool read_link(const char *link, char target[PATH_MAX])
{
    ssize_t size = readlink(link, target, PATH_MAX - 1);

    target[size > 0 ? size : 0] = '\0';
    return size > 0;
}

int lookup_descriptor(const struct call *call, int fd, struct file *file)
{
    char link[64];
    struct stat of_link, status;

    if (fd == AT_FDCWD)
        snprintf(link, sizeof link, "/proc/%d/cwd", call->thread);
    else
        snprintf(link, sizeof link, "/proc/%d/fd/%d", call->thread, fd);
    if (!read_link(link, file->path) || lstat(link, &of_link) != 0 || stat(link, &status) != 0)
        return EBADF;
    if (file->path[0] != '/' || !status.st_nlink)
        file->path[0] = '\0';
    file->mode = status.st_mode;
    file->descriptor = fd;
    file->is_open_for_reading = fd != AT_FDCWD && of_link.st_mode & S_IRUSR;
    file->is_in_dev_fd = false;
    return 0;
}

/* The N of the caller's /proc/ID/fd/N, to which Linux's /dev/fd leads; or -1. */
static int descriptor_named(const struct walk *walk)
{
    struct cursor rest = cursor_of(walk->file->path);
    uint64_t pid, fd;

    return cursor_skip(&rest, "/proc/")
            && cursor_to_number(cursor_take_while(&rest, byte_is_digit), 10, INT_MAX, &pid)
            && cursor_skip(&rest, "/fd/") && cursor_to_number(rest, 10, INT_MAX, &fd)
            && (pid_t)pid == process_of(walk->call->thread)
        ? (int)fd
        : -1;
}

static void go_up(struct file *file)
{
    char *slash = strrchr(file->path, '/');

    if (slash)
        *slash = '\0';
    file->mode = S_IFDIR;
}

static int walk_path(struct walk *walk, const char *path, bool follows);

static int follow_link(struct walk *walk)
{
    struct file *file = walk->file;
    char target[PATH_MAX];
    int refusal = file_check(walk->call, "file-read-metadata", file);

    if (refusal)
        return refusal;
    if (++walk->links > LINK_LIMIT)
        return ELOOP;
    if (strcmp(file->path, "/proc/self") == 0 || strcmp(file->path, "/proc/thread-self") == 0)
        snprintf(target, sizeof target, "%d", process_of(walk->call->thread));
    else if (!read_link(file->path, target))
        return ENOENT;
    go_up(file);
    return walk_path(walk, target, true);
}

static int step(struct walk *walk, struct cursor name, bool follows)
{
    struct file *file = walk->file;
    size_t size = strlen(file->path);
    struct stat status;

    if (!S_ISDIR(file->mode))
        return file->mode ? ENOTDIR : ENOENT;
    if (cursor_equals(name, ".."))
        go_up(file);
    if (!name.size || cursor_equals(name, ".") || cursor_equals(name, ".."))
        return 0;
    if (size + 1 + name.size >= sizeof file->path)
        return ENAMETOOLONG;
    snprintf(file->path + size, sizeof file->path - size, "/%.*s", CURSOR_FORMAT(name));
    file->is_in_dev_fd = false;
    file->mode = lstat(file->path, &status) == 0 ? status.st_mode : 0;
    if (!file->mode)
        return errno == ENOENT ? 0 : errno;
    if (!S_ISLNK(file->mode) || !follows)
        return 0;

    int fd = descriptor_named(walk);
    if (fd < 0)
        return follow_link(walk);

    int failure = lookup_descriptor(walk->call, fd, file);
    file->is_in_dev_fd = true;
    return failure;
}

static int walk_path(struct walk *walk, const char *path, bool follows)
{
    struct cursor rest = cursor_of(path), name;
    bool ends_with_slash = cursor_ends_with(rest, "/");
    int failure = 0;

    if (path[0] == '/' || strcmp(walk->file->path, "/") == 0) {
        walk->file->path[0] = '\0';
        walk->file->mode = S_IFDIR;
    }
    while (!failure && cursor_take_item(&rest, '/', &name))
        failure = step(walk, name, follows || ends_with_slash || rest.size);
    return failure;
}

int lookup_path(const struct call *call, int folder, const char *path, bool follows, struct file *file)
{
    int failure = 0;

    file->is_in_dev_fd = false;
    if (path[0] != '/')
        failure = lookup_descriptor(call, folder, file);
    if (failure || (path[0] != '/' && !file->path[0]))
        return failure; /* a folder that was removed has no path to judge */
    failure = walk_path(&(struct walk){call, file}, path, follows);
    if (!file->is_in_dev_fd) {
        file->descriptor = -1;
        file->is_open_for_reading = false;
        if (!file->path[0])
            snprintf(file->path, sizeof file->path, "/");
    }
    return failure;
}
