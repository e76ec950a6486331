/* The limits that Linux enforces for an ordinary user. They lie a little above the user's, so that as a rule
 * the limiter acts first: it can choose what to end, and say why. */
#pragma once

#include "launcher/sandbox/meter.h"

/* What a file in memory costs the kernel beside its content, roughly. */
enum { INODE_COST = 1024 };

extern const struct meter linux_meter;

/* For the process that is about to become bubblewrap, once it is in the run's user namespace. */
void kernel_limits_enter(const struct box_plan *plan);
/* The size of a box's folder in memory, in bytes. */
uint64_t kernel_limits_temp_size(const struct limits *limits, const char *path);
void kernel_limits_describe(struct text *text);

/* See `struct meter`. */
char *cgroup_open(const struct limits *limits);
void cgroup_remove_stale(void);
void cgroup_join(const char *group, pid_t pid);
uint64_t cgroup_count_kills(const char *group);
/* As cgroup_open(), for a process whose cgroup is the folder `own`. */
char *cgroup_open_beside(const char *own, const struct limits *limits);

/* The number after a label in one of the kernel's files, or 0. */
uint64_t labelled_number(struct cursor content, const char *label);
