#include "launcher/os/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#ifndef __APPLE__
#include <linux/openat2.h>
#include <sys/syscall.h>
#endif

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { LINK_LIMIT = 40 };

/* Passing through a folder must not need the right to list it. */
#ifdef O_PATH
#define OPEN_TO_PASS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#else
#define OPEN_TO_PASS (O_SEARCH | O_NOFOLLOW | O_CLOEXEC)
#endif

bool path_is_within(const char *path, const char *folder)
{
    size_t size = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

    return strncmp(path, folder, size) == 0 && (path[size] == '/' || path[size] == '\0');
}

bool path_is_within_any(const char *path, const struct strings *folders)
{
    for (size_t i = 0; i < folders->count; i++)
        if (path_is_within(path, folders->items[i]))
            return true;
    return false;
}

bool path_is_normal(const char *path)
{
    struct cursor rest = cursor_of(path), name;

    if (!cursor_skip(&rest, "/") || !rest.size || cursor_ends_with(rest, "/"))
        return false;
    while (cursor_take_item(&rest, '/', &name))
        if (!name.size || cursor_equals(name, ".") || cursor_equals(name, ".."))
            return false;
    return true;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static void drop_name(struct text *path)
{
    if (path->size)
        text_resize(path, path_name(path->data) - 1 - path->data);
}

/* Extends `done`, in which the root is the empty string. */
static bool follow(struct text *done, const char *path, struct links *links, unsigned *link_count)
{
    struct cursor rest = cursor_of(path), name;

    if (path[0] == '/' && done->size)
        text_resize(done, 0);
    while (cursor_take_item(&rest, '/', &name)) {
        if (cursor_equals(name, ".."))
            drop_name(done);
        if (!name.size || cursor_equals(name, ".") || cursor_equals(name, ".."))
            continue;
        text_printf(done, "/%.*s", CURSOR_FORMAT(name));

        char target[PATH_MAX];
        ssize_t size = readlink(done->data, target, sizeof target - 1);
        if (size < 0)
            continue;
        target[size] = '\0';
        if (links) {
            strings_add(&links->paths, done->data);
            strings_add(&links->targets, target);
        }
        drop_name(done);
        if (++*link_count > LINK_LIMIT || !follow(done, target, links, link_count))
            return false;
    }
    return true;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;

    return path_status(path, &a) && path_status(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* A Mac's disk ignores case and how an accent is composed, and only realpath() knows how it spells a name.
 * Its answer is checked, since the box may have put a link on the way meanwhile. */
static char *spell(const char *path)
{
    struct text existing = {0};
    char *spelled = NULL;

    text_add(&existing, strlen(path) < PATH_MAX ? path : "");
    while (existing.size && !(spelled = realpath(existing.data, NULL)))
        drop_name(&existing);

    char *whole = spelled && strcmp(spelled, existing.data) != 0 && is_same_file(spelled, existing.data)
        ? format_string("%s%s", spelled, path + existing.size)
        : copy_string(path);
    text_free(&existing);
    free(spelled);
    return whole;
}

char *path_resolve(const char *path, struct links *links, struct error *error)
{
    char *here = path[0] == '/' ? copy_string("/") : getcwd(NULL, 0), *resolved = NULL;
    struct text done = {0};
    unsigned link_count = 0;

    if (!here)
        fail_errno(error, "cannot tell where the current folder is");
    else if (!follow(&done, here, links, &link_count) || !follow(&done, path, links, &link_count))
        fail(error, "%s leads through a loop of links", path);
    else
        resolved = spell(done.size ? done.data : "/");
    text_free(&done);
    free(here);
    return resolved;
}

char *path_resolve_from(const char *folder, struct cursor path)
{
    char *whole = format_string("%s/%.*s", cursor_starts_with(path, "/") ? "" : folder, CURSOR_FORMAT(path));
    char *resolved = path_resolve(whole, NULL, NULL);

    free(whole);
    return resolved;
}

bool path_holds(const char *folder, const char *path)
{
    struct stat wanted, found;
    struct text above = {0};
    bool holds = path_is_within(path, folder);

    text_add(&above, stat(folder, &wanted) == 0 ? path : "");
    for (; !holds && above.size; drop_name(&above))
        holds =
            stat(above.data, &found) == 0 && found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino;
    text_free(&above);
    return holds;
}

void links_free(struct links *links)
{
    strings_free(&links->paths);
    strings_free(&links->targets);
}

static void close_keeping_errno(int fd)
{
    int cause = errno;

    close(fd);
    errno = cause;
}

int path_open_parent(const char *path)
{
#ifndef __APPLE__
    /* One call does it, but for a path that is too long, and it has another errno for a link. */
    struct open_how how = {.flags = OPEN_TO_PASS, .resolve = RESOLVE_NO_SYMLINKS};
    char *parent = cursor_copy((struct cursor){path, path_name(path) - path});
    int opened = (int)syscall(SYS_openat2, AT_FDCWD, parent, &how, sizeof how);

    free(parent);
    if (opened >= 0)
        return opened;
#endif
    struct cursor rest = cursor_of(path + 1), name;
    int folder = open("/", OPEN_TO_PASS);

    while (folder >= 0 && cursor_take_until(&rest, "/", &name)) {
        char *copy = cursor_copy(name);
        int next = openat(folder, copy, OPEN_TO_PASS);

        close_keeping_errno(folder);
        free(copy);
        folder = next;
    }
    return folder;
}

bool path_status(const char *path, struct stat *status)
{
    int folder = path_open_parent(path);

    if (folder < 0)
        return false;

    bool found = fstatat(folder, path_name(path), status, AT_SYMLINK_NOFOLLOW) == 0;
    close_keeping_errno(folder);
    return found;
}

int path_open(const char *path)
{
    int folder = path_open_parent(path), fd = -1;
    struct stat status;

    if (folder < 0)
        return -1;
    errno = EINVAL;
    if (fstatat(folder, path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
        fd = openat(folder, path_name(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close_keeping_errno(folder);
    return fd;
}

bool path_read(const char *path, size_t limit, struct text *content)
{
    int fd = path_open(path);
    struct stat status;

    if (fd < 0)
        return false;
    errno = EFBIG;

    bool is_read = fstat(fd, &status) == 0 && (size_t)status.st_size <= limit
        && file_read_descriptor(fd, path, limit, content, NULL);
    close_keeping_errno(fd);
    return is_read;
}

bool path_has_content(const char *path, struct cursor content)
{
    struct text present = {0};
    bool is_same = path_read(path, content.size, &present) && cursors_equal(text_cursor(&present), content);

    text_free(&present);
    return is_same;
}

bool path_create(const char *path, struct cursor content, mode_t mode)
{
    int folder = path_open_parent(path);

    if (folder < 0)
        return false;

    int fd = openat(folder, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool is_written = fd >= 0 && file_write_all(fd, content);
    if (fd >= 0 && !is_written)
        unlinkat(folder, path_name(path), 0);
    if (fd >= 0)
        close_keeping_errno(fd);
    close_keeping_errno(folder);
    return is_written;
}

bool path_rename(const char *path, const char *new_name)
{
    int folder = path_open_parent(path);

    if (folder < 0)
        return false;

    bool is_renamed = renameat(folder, path_name(path), folder, new_name) == 0;
    close_keeping_errno(folder);
    return is_renamed;
}

bool path_remove(const char *path, int flags)
{
    int folder = path_open_parent(path);

    if (folder < 0)
        return false;

    bool is_removed = unlinkat(folder, path_name(path), flags) == 0;
    close_keeping_errno(folder);
    return is_removed;
}
