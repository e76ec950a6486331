#include "launcher/ephemeral/confined/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

enum { BLOCK_SIZE = 64 * 1024 };

struct stamp entry_stamp(const char *path)
{
    struct stat status;

    return path_status(path, &status) ? stamp_of(&status) : (struct stamp){0};
}

char *entry_target(const char *path)
{
    char target[PATH_MAX];
    int folder = path_open_parent(path);
    ssize_t size = folder < 0 ? -1 : readlinkat(folder, path_name(path), target, sizeof target);

    descriptor_close(&folder);
    return size < 0 ? NULL : cursor_copy((struct cursor){target, size});
}

static bool hold_same_bytes(int a, int b)
{
    char first[BLOCK_SIZE], second[BLOCK_SIZE];
    ssize_t size;

    do {
        size = read(a, first, sizeof first);
        if (size < 0 || read(b, second, sizeof second) != size || memcmp(first, second, size) != 0)
            return false;
    } while (size);
    return true;
}

bool entry_has_same_content(const char *a, const char *b, mode_t type)
{
    bool is_same;

    if (S_ISLNK(type)) {
        char *first = entry_target(a), *second = entry_target(b);

        is_same = first && second && strcmp(first, second) == 0;
        free(first);
        free(second);
    } else {
        int first = path_open(a), second = path_open(b);

        is_same = first >= 0 && second >= 0 && hold_same_bytes(first, second);
        descriptor_close(&first);
        descriptor_close(&second);
    }
    return is_same;
}

mode_t entry_safe_mode(mode_t mode)
{
    if (S_ISLNK(mode))
        return S_IFLNK;
    return (mode & (S_IFMT | ACCESSPERMS)) | (S_ISDIR(mode) ? S_IRWXU : S_IRUSR);
}

static bool copy_file(const char *source, mode_t permissions, int folder, const char *name)
{
    int from = path_open(source);
    int to = from < 0 ? -1 : openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool copied = to >= 0 && file_copy_sparse(from, to) && fchmod(to, permissions) == 0;

    descriptor_close(&from);
    return to >= 0 && close(to) == 0 && copied;
}

bool entry_copy(const char *source, mode_t mode, int folder, const char *name)
{
    mode_t permissions = entry_safe_mode(mode) & ACCESSPERMS;

    if (S_ISREG(mode))
        return copy_file(source, permissions, folder, name);
    if (S_ISDIR(mode)) {
        mode_t mask = umask(0);
        bool made = mkdirat(folder, name, permissions) == 0;

        umask(mask);
        return made;
    }

    char *target = entry_target(source);
    bool copied = target && symlinkat(target, folder, name) == 0;
    free(target);
    return copied;
}
