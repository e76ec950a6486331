/* Apple's calls on files. The linker sends calls of NAME to __wrap_NAME. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/acl.h>
#include <sys/attr.h>
#include <sys/clonefile.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/cursor.h"

int __real_fcntl(int fd, int command, ...);
char *__real_ttyname(int fd);

static int fail_with(int number)
{
    errno = number;
    return -1;
}

static int get_path(int fd, char *path)
{
    char link[64];

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);

    ssize_t size = readlink(link, path, PATH_MAX - 1);
    if (size <= 0 || path[0] != '/')
        return fail_with(EBADF);
    path[size] = '\0';
    return 0;
}

int __wrap_fcntl(int fd, int command, ...)
{
    va_list list;

    va_start(list, command);
    void *argument = va_arg(list, void *);
    va_end(list);
    return command == F_GETPATH ? get_path(fd, argument) : __real_fcntl(fd, command, argument);
}

/* The name by which the kernel judges it. No file has that name. */
char *__wrap_ttyname(int fd)
{
    static char renamed[32];
    char *name = __real_ttyname(fd);
    struct cursor rest = cursor_of(name);
    uint64_t number;

    if (!cursor_skip(&rest, "/dev/pts/") || !cursor_to_number(rest, 10, INT_MAX, &number))
        return name;
    snprintf(renamed, sizeof renamed, "/dev/ttys%03d", (int)number);
    return renamed;
}

/* As on APFS, names of one file become separate files, and times and modes are kept. */
int clonefile(const char *source, const char *copy, uint32_t flags)
{
    char *words[] = {"/bin/cp",    "-PR", "--preserve=mode,timestamps", "--", (char *)source,
                     (char *)copy, NULL};
    struct stat existing;
    int status;
    pid_t pid;

    if (lstat(copy, &existing) == 0)
        return fail_with(EEXIST);
    if (posix_spawn(&pid, words[0], NULL, NULL, words, (char *[]){NULL}) != 0 || waitpid(pid, &status, 0) < 0)
        return fail_with(EIO);
    return status == 0 ? 0 : fail_with(EIO);
}

int statfs(const char *path, struct statfs *disk)
{
    *disk = (struct statfs){"apfs"};
    return access(path, F_OK);
}

/* No test cuts the power, and syncfs() would wait for every other test's files. */
int sync_volume_np(const char *path, int flags)
{
    return access(path, F_OK) == 0 ? 0 : errno;
}

/* No file here has flags or an access list. */
int setattrlistat(int folder, const char *path, void *list, void *values, size_t size, uint32_t options)
{
    return fail_with(ENOTSUP);
}

acl_t acl_init(int count)
{
    return malloc(1);
}

int acl_set_fd(int fd, acl_t acl)
{
    return fail_with(ENOTSUP);
}

int acl_free(void *object)
{
    free(object);
    return 0;
}

/* Only _CS_DARWIN_USER_TEMP_DIR, which is the same for every user here. */
size_t __wrap_confstr(int name, char *value, size_t size);
size_t __wrap_confstr(int name, char *value, size_t size)
{
    return (size_t)snprintf(value, size, "/var/folders/T/") + 1;
}
