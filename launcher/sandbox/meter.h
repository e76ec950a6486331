/* The part of a back end with which the limiter sees and signals processes from outside their box. */
#pragma once

#include <sys/types.h>

#include "launcher/plan/plan.h"
#include "lib/base/text.h"

struct process_sample {
    pid_t pid, parent, group;
    uint64_t birth;     /* tells it from a later process with its number */
    uint64_t cpu_ms;    /* with that of the children that it has reaped */
    uint64_t memory;    /* bytes; may count pages that others share */
    uint64_t shared;    /* the part of that which may be files of a temp folder */
    uint64_t written;   /* bytes so far */
    uint64_t unseen_ms; /* CPU time of reaped children, if `written` lacks what they wrote */
    bool is_stopped, is_dead;
    char name[17]; /* of the box's choosing */
};

struct pids {
    pid_t *items;
    size_t count;
};

/* The members that are marked optional are NULL where a back end has no need for them. */
struct meter {
    /* How far below the launcher, or the broker, a box's init process is. */
    unsigned init_depth;

    /* Adds every process of the machine. */
    void (*list)(struct pids *pids);
    /* False if it has gone, or is not ours to see. */
    bool (*read)(pid_t pid, struct process_sample *sample);
    /* Only if that very process is still there. */
    void (*signal)(const struct process_sample *sample, int number);
    /* Optional, where orphans leave their box's tree: whether a process is in one of this run's boxes. */
    bool (*claims)(const struct box_plan *plan, pid_t pid);

    /* Optional, both, and for a process that is not confined. The first sets `written` for a `pid`. If it
     * `refines`, which is slow, it also sets `shared`, and `memory` to this process's share. */
    void (*measure)(struct process_sample *sample, bool refines);
    /* The bytes in the temp folders of these init processes' boxes, where those are in memory. */
    uint64_t (*measure_temp)(const struct pids *inits);

    /* Optional, all four: a group of processes that the kernel holds to the limits. The first returns its
     * allocated folder, or NULL if this user can have none. */
    char *(*open_group)(const struct limits *limits);
    /* Those whose openers have ended. */
    void (*remove_groups)(void);
    void (*join_group)(const char *group, pid_t pid);
    /* Returns how many processes the kernel has ended in it for want of memory. */
    uint64_t (*count_group_kills)(const char *group);

    /* For --doctor: adds what the kernel enforces by itself here, in lines. */
    void (*describe)(struct text *text);
};

void pids_add(struct pids *pids, pid_t pid);
