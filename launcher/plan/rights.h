/* What a box may do beyond, or short of, what every box may. Nothing here does I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum right {
    RIGHT_READ = 1 << 0,
    RIGHT_WRITE = 1 << 1,
    RIGHT_CREATE = 1 << 2,
    RIGHT_DELETE = 1 << 3,
    RIGHT_EXECUTE = 1 << 4,

    RIGHTS_TO_CHANGE = RIGHT_WRITE | RIGHT_CREATE | RIGHT_DELETE,
    RIGHTS_ALL = RIGHT_READ | RIGHTS_TO_CHANGE | RIGHT_EXECUTE,
};

/* Holds for all that lies under the path. */
struct path_rule {
    char *path; /* absolute; it may hold links, and may be missing */
    unsigned allowed, denied;
    char *origin; /* such as "permissions.yaml:3"; NULL for ours, whose `allowed` holds only where it can */
    unsigned askable; /* of `denied`, what may yet be allowed, and so must be fit to be */
};

/* For each right the deepest rule that names it decides, and of two on one path the later. Where none does,
 * the box's own layout decides. The zero value changes nothing. */
struct rights {
    struct path_rule *rules;
    size_t count;
    bool is_offline; /* the proxy refuses, and logs, every connection */
};

/* Copies the strings. */
void rights_add(struct rights *rights, const char *path, unsigned allowed, unsigned denied,
                const char *origin);
/* What is left of `given` at a path, or added to it. Compares text only. */
unsigned rights_at(const struct rights *rights, const char *path, unsigned given);
/* What each rule allows, a line each, as comments for people to read. Allocated. */
char *rights_format(const struct rights *rights);
void rights_free(struct rights *rights);
