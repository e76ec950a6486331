/* Finds the file that a call means. Seatbelt judges a file by its path with every link resolved, and judges
 * each link on the way, but not the folders. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "tests/seatbelt/kernel/call.h"

struct file {
    char path[PATH_MAX]; /* empty for a pipe, a socket pair and the like */
    mode_t mode;         /* 0 if the folder exists but the file does not */
    int descriptor;      /* the caller's, if that is how it named the file; otherwise -1 */
    bool is_open_for_reading;
    bool is_in_dev_fd; /* it was named /dev/fd/N, and `descriptor` is N */
};

/* These return 0, or the errno that the call must fail with. */
int lookup_path(const struct call *call, int folder, const char *path, bool follows, struct file *file);
int lookup_descriptor(const struct call *call, int fd, struct file *file);
