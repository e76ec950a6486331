#include "launcher/checks/egress/result_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

static int create_following_no_link(const char *path)
{
    int folder = path_open_parent(path);

    if (folder < 0)
        return -1;
    unlinkat(folder, path_name(path), 0);

    int fd = openat(folder, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    close(folder);
    return fd;
}

/* The last part of the name is followed only where it is the user's own, as /dev/stdout is. */
static char *resolve(const struct boundary *boundary, const char *name, struct error *error)
{
    char *named = folder_of(name), *folder = boundary_resolve(boundary, named, error), *path = NULL;

    if (folder && folder_make(folder, error))
        path = boundary_is_writable(boundary, folder) ? format_string("%s/%s", folder, path_name(name))
                                                      : boundary_resolve(boundary, name, error);
    free(folder);
    free(named);
    return path;
}

bool result_file_write(const struct boundary *boundary, const char *name, struct cursor content,
                       struct error *error)
{
    char *path = resolve(boundary, name, error);

    if (!path)
        return false;

    int fd = boundary_is_writable(boundary, path)
        ? create_following_no_link(path)
        : open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool is_written = (fd >= 0 && file_write_all(fd, content)) || fail_errno(error, "cannot write %s", name);
    descriptor_close(&fd);
    free(path);
    return is_written;
}
