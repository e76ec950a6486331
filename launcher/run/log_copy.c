#include "launcher/run/log_copy.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/log/store.h"
#include "lib/process/process.h"

bool log_copy_choose(const struct boundary *boundary, const char *chosen, char **destination,
                     struct error *error)
{
    char *named = folder_of(chosen), *folder = boundary_resolve(boundary, named, error);
    char *path =
        folder ? format_string("%s/%s", boundary_original(boundary, folder), path_name(chosen)) : NULL;
    struct stat status;
    bool is_fine = path
        && (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode)
            || fail(error, "--log names a file, and %s is a folder", chosen));

    *destination = NULL;
    if (is_fine && boundary_is_writable(boundary, path)) {
        is_fine = folder_make(boundary_original(boundary, folder), error);
        *destination = copy_string(path);
    }
    free(path);
    free(folder);
    free(named);
    return is_fine;
}

/* Into the current folder. */
static bool copy_file(const char *source, const char *name, struct error *error)
{
    struct stat status;

    /* A link or FIFO that the box has left in the way holds nothing to keep. */
    if (lstat(name, &status) == 0 && !S_ISREG(status.st_mode))
        unlink(name);

    int from = open(source, O_RDONLY | O_CLOEXEC), to = store_create(name, error);
    bool copied =
        to >= 0 && ((from >= 0 && file_copy_all(from, to)) || fail_errno(error, "cannot write %s", name));
    descriptor_close(&from);
    descriptor_close(&to);
    return copied;
}

/* The later files keep their names, since each is named in the one before. */
static bool copy_parts(const char *log, const char *name, struct error *error)
{
    char *logs = folder_of(log);
    uint64_t run = strtoull(path_name(log) + strcspn(path_name(log), "0123456789"), NULL, 10);
    bool copied = copy_file(log, name, error), has_more = true;

    for (uint64_t part = 2; copied && has_more; part++) {
        char *path = store_path(logs, NULL, run, part);

        has_more = access(path, F_OK) == 0;
        copied = !has_more || copy_file(path, path_name(path), error);
        free(path);
    }
    free(logs);
    return copied;
}

bool log_copy(const char *log, const char *destination, struct error *error)
{
    char *here = getcwd(NULL, 0);
    int folder = path_open_parent(destination);
    bool copied = ((folder >= 0 && fchdir(folder) == 0) || fail_errno(error, "its folder has been replaced"))
        && copy_parts(log, path_name(destination), error);

    if (here && chdir(here) != 0)
        tell_user("%s is gone", here);
    descriptor_close(&folder);
    free(here);
    return copied || fail_within(error, "the log stays in %s, and was not copied to %s", log, destination);
}
