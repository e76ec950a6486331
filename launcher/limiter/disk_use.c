#include "launcher/limiter/disk_use.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#include "launcher/os/walk.h"
#include "lib/base/clock.h"

#define LARGEST_RESERVE (UINT64_C(1) << 30)

enum { BLOCK_SIZE = 512, RESERVE_SHARE = 8, REST_FACTOR = 400, SHORTEST_REST_MS = 50, USUAL_REST_MS = 1000 };
enum { FASTEST_BYTES_PER_MS = 4 << 20, LEAST_SAFE_MS = 10 };

static uint64_t free_at(const char *folder)
{
    struct statvfs disk;

    return statvfs(folder, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
}

/* A disk that holds several of the folders counts several times, which only brings a walk forward. */
static uint64_t sum_free(const struct disk_use *use)
{
    uint64_t sum = 0;

    for (const char *const *folder = use->folders; *folder; folder++)
        sum += free_at(*folder);
    return sum;
}

static void add_sizes(void *sum, const char *path, struct walk_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct stat *status = entries[i].status;
        uint64_t names = S_ISREG(status->st_mode) && status->st_nlink ? status->st_nlink : 1;

        *(uint64_t *)sum += (uint64_t)status->st_blocks * BLOCK_SIZE / names;
    }
}

static void pass_over(void *sum, const char *path)
{
}

static void walk_folders(void *owner, int channel)
{
    const struct disk_use *use = owner;

    while (message_expect(channel, LIMITER_TO_SIZE_READER, MESSAGE_ASK, NULL, "", NULL)) {
        uint64_t sum = 0;

        for (const char *const *folder = use->folders; *folder; folder++)
            walk(*folder, &(struct walk_visitor){add_sizes, pass_over, &sum, .wants_status = true});
        MESSAGE_SEND(channel, MESSAGE_SIZE, with_count("bytes", sum));
    }
}

void disk_use_start_walk(struct disk_use *use)
{
    use->walks++;
    use->walk_began_ms = clock_ms();
    use->free_then = sum_free(use);
    MESSAGE_SEND(use->walker.channel, MESSAGE_ASK);
}

bool disk_use_take_answer(struct disk_use *use, struct error *error)
{
    struct message answer;
    bool has_answered = message_expect(use->walker.channel, SIZE_READER_TO_LIMITER, MESSAGE_SIZE, &answer,
                                       "cannot measure the workspace", error);

    if (has_answered)
        use->size = json_count(answer.body, "bytes");
    use->walks--;
    use->walk_ms = clock_ms() - use->walk_began_ms;
    message_free(&answer);
    return has_answered;
}

bool disk_use_begin(struct disk_use *use, const struct limits *limits, struct error *error)
{
    struct confinement confinement = {use->user_home, .walks_folders = true};

    for (size_t i = 0; use->folders[i] && !(limits && limits->stated[LIMIT_DISK] == LIMIT_LIFTED); i++) {
        uint64_t share = free_at(use->folders[i]) / RESERVE_SHARE;

        use->reserves[i] = share < LARGEST_RESERVE ? share : LARGEST_RESERVE;
    }
    if (!limits_get(limits, LIMIT_DISK))
        return true;
    if (!helper_start(
            &use->walker,
            &(struct helper_task){walk_folders, use, .confinement = &confinement, .is_isolated = true},
            error))
        return false;
    disk_use_start_walk(use);
    if (!disk_use_take_answer(use, error))
        return false;
    use->first_size = use->size;
    return true;
}

struct disk_space disk_use_space(const struct disk_use *use)
{
    struct disk_space space = {.safe_ms = UINT64_MAX};
    struct statvfs disk;

    for (size_t i = 0; use->folders[i]; i++) {
        if (!use->reserves[i] || statvfs(use->folders[i], &disk) != 0)
            continue;

        uint64_t left = (uint64_t)disk.f_bavail * disk.f_frsize, reserve = use->reserves[i];
        uint64_t safe_ms = LEAST_SAFE_MS + (left > reserve ? left - reserve : 0) / FASTEST_BYTES_PER_MS;
        if (left + space.shortfall < reserve)
            space.shortfall = reserve - left;
        space.is_half_spent |= left < reserve / 2;
        space.safe_ms = safe_ms < space.safe_ms ? safe_ms : space.safe_ms;
    }
    return space;
}

static uint64_t last_growth(const struct disk_use *use)
{
    return use->size > use->first_size ? use->size - use->first_size : 0;
}

uint64_t disk_use_growth(struct disk_use *use, uint64_t room)
{
    uint64_t rest_ms = sum_free(use) + room < use->free_then ? SHORTEST_REST_MS + use->walk_ms * 2
                                                             : USUAL_REST_MS + use->walk_ms * REST_FACTOR;

    if (!use->walks && clock_ms() - use->walk_began_ms >= rest_ms)
        disk_use_start_walk(use);
    return last_growth(use);
}

uint64_t disk_use_measure_now(struct disk_use *use)
{
    disk_use_start_walk(use);
    while (use->walks)
        BEST_EFFORT(disk_use_take_answer(use, NULL));
    return last_growth(use);
}
