/* The processes of one run, followed from one look to the next. No other is ever signalled. */
#pragma once

#include "launcher/sandbox/meter.h"
#include "lib/base/table.h"

enum member_role {
    MEMBER_OURS,    /* builds or serves a box */
    MEMBER_DSH,     /* in dsh's box: it counts, but is not ended for a command's sake */
    MEMBER_COMMAND, /* all else in a box */
};

struct member_process {
    struct process_sample sample;
    enum member_role role;
    unsigned depth;   /* below the launcher or the broker, when it was first seen */
    bool is_in_first; /* in the box that the launcher built itself */
    bool is_new, is_ended, is_paused, has_joined;
    uint64_t effort;             /* its writing of late, in bytes; the past fades */
    uint64_t written, unseen_ms; /* as far as `effort` has them */
};

struct members {
    /* The caller's to set. The rest starts as zero. */
    const struct box_plan *plan;
    pid_t launcher, box, broker; /* `broker` is 0 where there is none */
    int sampler;                 /* a channel */

    struct member_process **items; /* parents before their children */
    size_t count;
    uint64_t cpu_ms;  /* used so far */
    uint64_t written; /* by commands, so far */
    uint64_t temp;    /* bytes in the temp folders that are in memory */
    uint64_t sampler_cpu_us;

    struct table known; /* by number: a member, or a mark for one that is not */
    unsigned looks;
};

/* Finds the processes, and what each uses and has written. False if the sampler has died. */
MUST_CHECK bool members_update(struct members *members);
/* Has the sampler add what only it can see, for the processes last found. False if it has died. */
MUST_CHECK bool members_measure(struct members *members, bool refines);
bool member_is_live_command(const struct member_process *member);

/* What is ended as one: a process group. */
struct command_share {
    pid_t key; /* 0 if there is no command */
    uint64_t weight;
    char name[sizeof((struct process_sample *)0)->name]; /* of its heaviest process, with harmless characters
                                                          */
};

struct command_share members_find_greediest(const struct members *members,
                                            uint64_t (*weigh)(const struct member_process *));
/* Stops all of a command, with what it starts meanwhile. A key of 0 stands for every command. */
void members_freeze(struct members *members, pid_t key);
/* Ends one that is frozen. */
void members_kill(struct members *members, pid_t key);
/* Stops the commands that run, and lets those go on. */
void members_pause(struct members *members);
void members_resume(struct members *members);
