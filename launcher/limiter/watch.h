/* What the limiter checks at each look, and what it does about it. */
#pragma once

#include "launcher/limiter/disk_use.h"
#include "launcher/limiter/members.h"

/* For bytes that stay when their writer is ended. Past the limit only further growth counts, so that a
 * command can clean up. */
struct excess {
    uint64_t tolerated;
    unsigned strikes;
};

struct watch {
    /* The caller's to set. The rest starts as zero. */
    struct members members;
    const struct limits *limits;
    struct disk_use *disk;
    int launcher, proxy; /* channels; the second may be -1 */
    char *group;         /* see `struct meter`; or NULL */

    uint64_t began_ms, looked_ms, active_ms, alarm_ms;
    uint64_t cpu_ms, written, output_mark; /* at the last look */
    uint64_t growth;                       /* bytes, likewise */
    struct disk_space space;               /* likewise */
    uint64_t cpu_debt, cpu_stir;           /* µs beyond the limit, and beyond what an idle run uses */
    struct excess in_memory, on_disk, in_reserve;
    bool has_slowed;
    bool is_terminal[3]; /* each standard stream */
    uint64_t group_kills;
};

/* Before the confinement. */
void watch_begin(struct watch *watch);
/* False if the sampler has died. */
MUST_CHECK bool watch_look(struct watch *watch);
/* For how long the commands must now stand still. */
uint64_t watch_pause_ms(struct watch *watch);
/* Once its channel is readable. */
void watch_hear_proxy(struct watch *watch);
void watch_finish(struct watch *watch);
