/* How much a run's folders have grown, and how full their disks are. */
#pragma once

#include "launcher/limits/limits.h"
#include "lib/process/helper.h"

enum { DISK_FOLDER_LIMIT = 4 };

/* Begin with the zero value, and set the first two. */
struct disk_use {
    const char *folders[DISK_FOLDER_LIMIT + 1]; /* ended by NULL */
    const char *user_home;

    uint64_t reserves[DISK_FOLDER_LIMIT]; /* what is to stay free on each one's disk */
    uint64_t first_size, size;            /* of all the folders, by the first walk and the last */
    uint64_t free_then;                   /* on their disks, when the last walk began */
    uint64_t walk_began_ms, walk_ms;
    struct helper walker; /* only under a limit on disk; the caller ends it */
    unsigned walks;       /* that it has yet to answer */
};

/* Of the disk that is worst off. */
struct disk_space {
    uint64_t shortfall; /* by how much it has less free than its reserve */
    bool is_half_spent; /* that reserve */
    uint64_t safe_ms;   /* how long it can be left unwatched */
};

/* Notes the free space. Under a limit on disk, also the size, which takes as long as du. */
MUST_CHECK bool disk_use_begin(struct disk_use *use, const struct limits *limits, struct error *error);
struct disk_space disk_use_space(const struct disk_use *use);
/* By the last walk. Starts another if the free space suggests that `room` more has been written since, and
 * now and then in any case. Does not wait for it. */
uint64_t disk_use_growth(struct disk_use *use, uint64_t room);
void disk_use_start_walk(struct disk_use *use);
/* Waits for the oldest walk. False if the walker has died. */
MUST_CHECK bool disk_use_take_answer(struct disk_use *use, struct error *error);
/* The growth by a new walk, which it waits for. */
uint64_t disk_use_measure_now(struct disk_use *use);
