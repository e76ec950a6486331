/* Child processes that get the descriptors named here, and no other. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "lib/base/error.h"

#ifdef __APPLE__
extern char **environ; /* which no header declares there */
#endif

/* Descriptors that one owner will close. The zero value is empty. */
struct descriptors {
    int *items;
    size_t count;
};

/* Returns `fd`, and adds it unless it is negative. */
int descriptors_add(struct descriptors *descriptors, int fd);
void descriptors_close(struct descriptors *descriptors);
/* Closes one that is not -1, and makes it so. */
void descriptor_close(int *fd);

struct process {
    char *const *words; /* the first is the program's path */
    char *const *environment;
    const char *folder; /* NULL for ours */
    int streams[3];     /* its standard input, output and error; -1 for /dev/null */
    struct descriptors kept;
    const sigset_t *blocked; /* NULL for none */
    bool leaves_terminal;    /* so that Ctrl+C does not reach it */

    /* Unless NULL, called in the child while it has all our descriptors. It may keep more. */
    bool (*enter)(const void *owner, struct descriptors *kept, struct error *error);
    const void *owner;
};

/* The process id, or -1. A program that cannot be started says so itself, and exits with 127. */
pid_t process_start(const struct process *process, struct error *error);
/* Reaps a process that is above 0, and makes it 0. */
void process_wait(pid_t *pid);
/* For a child of fork(): closes every descriptor above standard error but these. */
void process_close_others(const struct descriptors *kept);
/* A connected pair for lib/ipc/message.h. */
MUST_CHECK bool process_channel(int ends[2], struct error *error);
/* Whether there is something to read, or an end, within the time. */
bool descriptor_is_ready(int fd, int ms);
/* Waits for that however long it takes; for -1, not at all. */
void descriptor_await(int fd);
