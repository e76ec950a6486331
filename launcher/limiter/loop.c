#include "launcher/limiter/loop.h"

#include <poll.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"

/* A rest is this many times as long as a look. */
enum { LEAST_REST_MS = 200, LONGEST_REST_MS = 2000, REST_FACTOR = 140 };
enum { LONGEST_PAUSE_MS = 1000 };

/* False once the loop is to end. A walk that ends cuts it short, and so does a disk that fills. */
static bool rest(struct watch *watch, uint64_t ms)
{
    struct disk_use *disk = watch->disk;
    uint64_t began = clock_ms(), end = began + ms;

    for (uint64_t now = began; now < end; now = clock_ms()) {
        struct pollfd events[] = {{watch->launcher, POLLIN},
                                  {watch->proxy, POLLIN},
                                  {disk->walks ? disk->walker.channel : -1, POLLIN}};
        struct disk_space space = disk_use_space(disk);

        if (now > began && space.shortfall > watch->in_reserve.tolerated)
            break;
        poll(events, COUNT_OF(events), (int)(end - now < space.safe_ms ? end - now : space.safe_ms));
        if (events[0].revents)
            return false;
        if (events[1].revents)
            watch_hear_proxy(watch);
        if (events[2].revents)
            return disk_use_take_answer(disk, NULL);
    }
    return true;
}

static bool pause_commands(struct watch *watch, uint64_t ms)
{
    if (!ms)
        return true;
    members_pause(&watch->members);

    bool goes_on = rest(watch, ms);
    members_resume(&watch->members);
    return goes_on;
}

/* One costly look, such as the first, does not lengthen the rest. */
void loop_run(void *owner, int sampler)
{
    struct watch *watch = owner;
    uint64_t rest_ms = 0, earlier_cost = 0;

    watch->members.sampler = sampler;
    while (rest(watch, rest_ms)) {
        uint64_t began = clock_cpu_us() + watch->members.sampler_cpu_us;

        if (!watch_look(watch))
            break;

        uint64_t cost = clock_cpu_us() + watch->members.sampler_cpu_us - began;
        rest_ms = (cost < earlier_cost ? cost : earlier_cost) * REST_FACTOR / 1000;
        rest_ms = rest_ms < LEAST_REST_MS ? LEAST_REST_MS
            : rest_ms > LONGEST_REST_MS   ? LONGEST_REST_MS
                                          : rest_ms;
        earlier_cost = cost;

        /* A long pause comes in parts, so that the other limits are still checked. */
        uint64_t pause_ms = watch_pause_ms(watch);
        if (!pause_commands(watch, pause_ms < LONGEST_PAUSE_MS ? pause_ms : LONGEST_PAUSE_MS))
            break;
        if (pause_ms > LONGEST_PAUSE_MS)
            rest_ms = 0;
    }
    watch_finish(watch);
}
