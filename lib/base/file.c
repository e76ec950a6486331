#include "lib/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"

#define DRAFT_PREFIX ".airlock-"

enum {
    READ_SIZE = 64 * 1024,
    CREATED_FILE_LIMIT = 64 * 1024,
    LOCK_WAIT_MS = 20 * 1000,
    LOCK_RETRY_US = 2000
};

bool file_read_descriptor(int fd, const char *name, size_t limit, struct text *content, struct error *error)
{
    size_t start = content->size, step = limit < READ_SIZE ? limit + 1 : READ_SIZE;

    while (content->size - start <= limit) {
        size_t left = limit + 1 - (content->size - start), room = left < step ? left : step;
        ssize_t size = read(fd, text_reserve(content, room), room);

        if (size == 0)
            return true;
        if (size > 0)
            text_resize(content, content->size + size);
        else if (errno != EINTR)
            return fail_errno(error, "cannot read %s", name);
    }
    errno = EFBIG;
    return fail(error, "%s is larger than the limit of %zu bytes", name, limit);
}

bool file_read(const char *path, size_t limit, struct text *content, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0)
        return fail_errno(error, "cannot read %s", path);
    errno = EINVAL;

    bool done = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
        ? file_read_descriptor(fd, path, limit, content, error)
        : fail(error, "%s is not a regular file", path);
    close(fd);
    return done;
}

bool file_is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool file_write_all(int fd, struct cursor content)
{
    while (content.size) {
        ssize_t size = write(fd, content.data, content.size);

        if (size >= 0)
            cursor_take_at_most(&content, size);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* Goes from one stretch of data to the next. A disk that knows no holes is read whole. */
bool file_copy_sparse(int from, int to)
{
    char block[64 * 1024];
    struct stat status;

    if (fstat(from, &status) != 0)
        return false;
    for (off_t offset = 0; offset < status.st_size;) {
        off_t data = lseek(from, offset, SEEK_DATA);

        if (data < 0 && errno == ENXIO)
            break;
        offset = data < 0 ? offset : data;

        ssize_t size = pread(from, block, sizeof block, offset);
        if (size == 0)
            break;
        if (size < 0 || lseek(to, offset, SEEK_SET) < 0 || !file_write_all(to, (struct cursor){block, size}))
            return false;
        offset += size;
        if (offset == status.st_size)
            return true;
    }
    return ftruncate(to, status.st_size) == 0;
}

bool file_copy_all(int from, int to)
{
    char buffer[READ_SIZE];
    ssize_t size;

    while ((size = read(from, buffer, sizeof buffer)) > 0)
        if (!file_write_all(to, (struct cursor){buffer, size}))
            return false;
    return size == 0;
}

static bool sync_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool done = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);

    if (fd >= 0)
        close(fd);
    return done;
}

/* Writes a hidden file beside `path`, and has `place` give it that name. */
static bool write_beside(const char *path, struct cursor content, mode_t mode,
                         int (*place)(const char *, const char *), struct error *error)
{
    char *folder = folder_of(path), *draft = format_string("%s/" DRAFT_PREFIX "XXXXXX", folder);
    bool done = folder_make(folder, error);

    if (done) {
        int fd = mkostemp(draft, O_CLOEXEC);

        done = (fd >= 0 && fchmod(fd, mode) == 0 && file_write_all(fd, content) && fsync(fd) == 0
                && place(draft, path) == 0 && sync_folder(folder))
            || fail_errno(error, "cannot write %s", path);
        if (fd >= 0) {
            close(fd);
            unlink(draft);
        }
    }
    free(draft);
    free(folder);
    return done;
}

bool file_replace(const char *path, struct cursor content, mode_t mode, struct error *error)
{
    return write_beside(path, content, mode, rename, error);
}

void folder_remove_drafts(const char *path)
{
    DIR *folder = opendir(path);

    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (cursor_starts_with(cursor_of(entry->d_name), DRAFT_PREFIX))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

static int link_unless_taken(const char *from, const char *to)
{
    return link(from, to) == 0 || errno == EEXIST ? 0 : -1;
}

bool file_read_or_create(const char *path, bool (*make)(struct text *, struct error *), struct text *content,
                         struct error *error)
{
    struct text made = {0};
    bool exists = access(path, F_OK) == 0
        || (make(&made, error) && write_beside(path, text_cursor(&made), 0600, link_unless_taken, error));

    text_wipe(&made);
    return exists && file_read(path, CREATED_FILE_LIMIT, content, error);
}

bool folder_make(const char *path, struct error *error)
{
    struct stat status;

    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) || fail(error, "%s is in the way of a folder; move it", path);

    char *parent = folder_of(path);
    bool done = (strcmp(parent, path) == 0 || folder_make(parent, error))
        && (mkdir(path, 0700) == 0 || errno == EEXIST
            || fail_errno(error, "cannot make the folder %s", path));
    free(parent);
    return done;
}

int folder_lock(const char *path, struct error *error)
{
    uint64_t deadline = clock_ms() + LOCK_WAIT_MS;
    int fd = -1;
    bool locked = folder_make(path, error)
        && ((fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0 || fail_errno(error, "cannot open %s", path));

    while (locked && flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            locked = fail_errno(error, "cannot lock %s", path);
        else if (clock_ms() > deadline)
            locked = fail(error, "another program keeps %s locked; end it and try again", path);
        else
            usleep(LOCK_RETRY_US);
    }
    if (!locked && fd >= 0)
        close(fd);
    return locked ? fd : -1;
}

void folder_list(const char *path, struct strings *names)
{
    DIR *folder = opendir(path);

    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            strings_add(names, entry->d_name);
    closedir(folder);
    strings_sort(names);
}

char *folder_of(const char *path)
{
    char *scratch = copy_string(path), *folder = copy_string(dirname(scratch));

    free(scratch);
    return folder;
}

bool folder_put(const char *folder, const char *name, struct text *content, struct error *error)
{
    char *path = format_string("%s/%s", folder, name);
    bool done = file_replace(path, text_cursor(content), FILE_MODE_SHARED, error);

    text_free(content);
    free(path);
    return done;
}
