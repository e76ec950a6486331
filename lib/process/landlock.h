/* Linux's Landlock, for boxes and for our own processes. Its numbers are spelled out, since the headers of a
 * build are often older than the kernel that it runs on. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

enum landlock_access {
    ACCESS_EXECUTE = 1 << 0,
    ACCESS_WRITE = 1 << 1,
    ACCESS_READ = 1 << 2,
    ACCESS_LIST = 1 << 3,
    ACCESS_DELETE = 1 << 4 | 1 << 5,
    ACCESS_CREATE = 0x7f << 6, /* one for each kind of file */
    ACCESS_REFER = 1 << 13,
    ACCESS_TRUNCATE = 1 << 14,
    ACCESS_REACH_SOCKET = 1 << 16,
};

/* Whether this kernel can withhold all of these. */
bool landlock_handles(uint64_t access);
bool landlock_stops_signals(void);

/* Rules that are being gathered. A failure is kept for landlock_enforce() to report. */
struct landlock {
    int ruleset;
    uint64_t handled;
    int cause;
};

/* Withholds `access`, and maybe signals to outsiders, as far as this kernel can. */
struct landlock landlock_begin(uint64_t access, bool stops_signals);
/* Each gives some back for a file, or for a folder and all under it. The first returns whether it could, and
 * counts no failure. A missing path gets nothing. */
bool landlock_try_fd(const struct landlock *landlock, int fd, uint64_t access);
void landlock_grant_fd(struct landlock *landlock, int fd, uint64_t access);
void landlock_grant(struct landlock *landlock, const char *path, uint64_t access);
void landlock_grant_all(struct landlock *landlock, const struct strings *paths, uint64_t access);
/* For this thread and its children, for good. Closes the ruleset. */
MUST_CHECK bool landlock_enforce(struct landlock *landlock, struct error *error);
