/* Linux: calls that the kernel would refuse, and that the box's first process makes for their caller if our
 * rules allow them. The kernel shows it each such call by seccomp notification. It acts only on folders that
 * it has opened and checked. Any other call goes on to the kernel: whatever a caller changes meanwhile, it
 * gains nothing.
 */
#pragma once

#include <limits.h>

#include "launcher/guest/backend.h"
#include "lib/process/process.h"

enum operation {
    CALL_OPEN,
    CALL_MAKE_FOLDER,
    CALL_DELETE,
    CALL_RENAME,
    CALL_LINK,
    CALL_SYMLINK,
    CALL_CHMOD,
    CALL_TOUCH,
    CALL_ACCESS
};

/* A path as a caller gave it. */
struct place {
    const char *path; /* NULL where it cannot be read */
    int start;        /* the caller's descriptor, or AT_FDCWD */
};

struct call {
    enum operation operation;
    pid_t caller;
    struct place from, to; /* the second only to rename and to link */
    int flags;
    mode_t mode;
    uint64_t data; /* the caller's address of a link's content, or of times */
};

/* The whole path in the box, with the links on its way not followed. Allocated; NULL if it has . or .. in it.
 */
char *call_spell(const struct call *call, const struct place *place);
/* Opens the folder in which the path ends, or gives -1. `*path` becomes the whole of it, allocated; or NULL.
 */
int call_resolve(const struct call *call, const struct place *place, char **path);
/* Closes a descriptor and frees its path. Keeps errno, which is the result of the call. */
void call_release(int fd, char *path);
/* Copies up to `size` bytes from the caller, and returns how many. */
ssize_t call_read(const struct call *call, uint64_t address, void *bytes, size_t size);

/* What the rules leave at a path, which may be NULL. */
unsigned deleter_rights_at(const struct rights *rights, const char *path);

/* The two who make calls. Each returns false to leave one to the kernel; else errno is its result. */
bool deleter_make_call(const struct rights *rights, const struct call *call);
/* `*fd` becomes what the caller is to get, or stays -1. */
bool git_writer_make_call(const struct call *call, int *fd);
/* Takes over the writable mounts that the back end's `enter` has left open. What it is given must last. */
MUST_CHECK bool git_writer_open(const struct guest_rules *rules, struct error *error);

/* Starts the thread, before Landlock so that it stays clear of that. The rules must last. */
MUST_CHECK bool mediator_start(const struct guest_rules *rules, struct error *error);
/* Has it serve git's processes and, with `traps_all`, this thread and all its children. */
MUST_CHECK bool mediator_listen(bool traps_all, struct error *error);

/* In a process that is to be served as git is. */
void mediator_act_as_git(void);

/* Outside the box too: whether this kernel, and any container around us, allow all this. */
bool mediator_is_possible(void);
