#include "lib/log/lines.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/memory.h"

struct lines {
    char *path;
    int fd;
    off_t offset; /* of the first byte that is in no whole line yet */
    struct cursor unread;
    char buffer[LINE_LIMIT];
};

struct lines *lines_open(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0) {
        fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        fail(error, "%s is not a regular file; name a log, which ends in .jsonl", path);
        close(fd);
        return NULL;
    }

    struct lines *lines = reallocate(NULL, sizeof *lines);
    lines->path = copy_string(path);
    lines->fd = fd;
    lines->offset = 0;
    lines->unread = cursor_of("");
    return lines;
}

void lines_skip_to_tail(struct lines *lines)
{
    off_t tail = lseek(lines->fd, 0, SEEK_END) - (LINE_LIMIT - 1);

    if (tail > lines->offset) {
        lines->offset = tail;
        lines->unread = cursor_of("");
    }
}

/* An unfinished line is read afresh and not kept, since the writer takes back a record that it cannot finish.
 */
enum line_result lines_next(struct lines *lines, struct cursor *line, struct error *error)
{
    const char *newline = memchr(lines->unread.data, '\n', lines->unread.size);

    if (!newline) {
        ssize_t size = pread(lines->fd, lines->buffer, sizeof lines->buffer, lines->offset);

        if (size < 0) {
            fail_errno(error, "cannot read %s", lines->path);
            return LINE_FAILED;
        }
        *line = lines->unread = (struct cursor){lines->buffer, size};
        newline = memchr(lines->buffer, '\n', size);
        if (!newline && size < LINE_LIMIT)
            return LINE_END;
        if (!newline) {
            fail(error, "%s has a line of more than %d KB, which no log has", lines->path, LINE_LIMIT / 1024);
            return LINE_TOO_LONG;
        }
    }
    *line = cursor_take_at_most(&lines->unread, newline - lines->unread.data);
    cursor_take_at_most(&lines->unread, 1);
    lines->offset += (off_t)line->size + 1;
    return LINE_WHOLE;
}

void lines_close(struct lines *lines)
{
    if (!lines)
        return;
    close(lines->fd);
    free(lines->path);
    free(lines);
}
