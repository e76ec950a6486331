#include "launcher/limiter/limiter.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "launcher/limiter/watch.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"

/* The first rest spares a short run all work. Later ones are this many times as long as a look. */
enum { FIRST_REST_MS = 100, LEAST_REST_MS = 200, LONGEST_REST_MS = 2000, REST_FACTOR = 140 };
enum { LONGEST_PAUSE_MS = 1000 };

static uint64_t cpu_us(void)
{
    struct timespec used;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000 + (uint64_t)used.tv_nsec / 1000;
}

/* False once the launcher is done. A walk that ends cuts it short. */
static bool rest(struct watch *watch, uint64_t ms)
{
    const struct helper *walker = &watch->disk->walker;
    uint64_t end = clock_ms() + ms;

    for (uint64_t now; (now = clock_ms()) < end;) {
        struct pollfd events[] = {
            {watch->launcher, POLLIN}, {watch->proxy, POLLIN}, {walker->pid ? walker->channel : -1, POLLIN}};

        poll(events, COUNT_OF(events), (int)(end - now));
        if (events[0].revents)
            return false;
        if (events[1].revents)
            watch_hear_proxy(watch);
        if (events[2].revents) {
            disk_use_take_answer(watch->disk);
            break;
        }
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
static void run_limiter(void *owner, int channel)
{
    struct limiter *limiter = owner;
    struct watch watch = {.members = {limiter->plan, limiter->launcher, limiter->box, limiter->broker},
                          .limits = limiter->plan->limits,
                          .disk = &limiter->disk,
                          .launcher = channel,
                          .proxy = limiter->proxy_link[0]};
    uint64_t rest_ms = FIRST_REST_MS, earlier_cost = 0;

    watch_begin(&watch);
    while (rest(&watch, rest_ms)) {
        uint64_t began = cpu_us();

        watch_look(&watch);

        uint64_t cost = cpu_us() - began;
        rest_ms = (cost < earlier_cost ? cost : earlier_cost) * REST_FACTOR / 1000;
        rest_ms = rest_ms < LEAST_REST_MS ? LEAST_REST_MS
            : rest_ms > LONGEST_REST_MS   ? LONGEST_REST_MS
                                          : rest_ms;
        earlier_cost = cost;

        /* A long pause comes in parts, so that the other limits are still checked. */
        uint64_t pause_ms = watch_pause_ms(&watch);
        if (!pause_commands(&watch, pause_ms < LONGEST_PAUSE_MS ? pause_ms : LONGEST_PAUSE_MS))
            break;
        if (pause_ms > LONGEST_PAUSE_MS)
            rest_ms = 0;
    }
    watch_finish(&watch);
    MESSAGE_SEND(channel, MESSAGE_ENDED, with_text("group", watch.group));
}

bool limiter_prepare(struct limiter *limiter, const struct box_plan *plan, const char *user_home,
                     int proxy_channel, struct error *error)
{
    const struct limits *limits = plan->limits;

    *limiter = (struct limiter){plan, getpid(), .disk = {{plan->workspace, plan->home}, user_home},
                                .proxy_link = {-1, -1}};
    if (!backend->meter->measure_temp) {
        limiter->disk.folders[2] = plan->temp;
        limiter->disk.folders[3] = plan->shared ? plan->shared->temp : NULL;
    }
    if (!disk_use_begin(&limiter->disk, limits_get(limits, LIMIT_DISK) > 0, error))
        return false;
    if (proxy_channel < 0)
        return true;
    if (!process_channel(limiter->proxy_link, error))
        return false;
    return MESSAGE_SEND(proxy_channel, MESSAGE_LIMITS, with_count("tokens", limits_get(limits, LIMIT_TOKENS)),
                        with_flag("tells_activity", limits_get(limits, LIMIT_IDLE) > 0),
                        with_fd(limiter->proxy_link[1]))
        || fail(error, "the proxy died, so nothing was run");
}

bool limiter_start(struct limiter *limiter, pid_t box, pid_t broker, struct error *error)
{
    limiter->box = box;
    limiter->broker = broker;
    return helper_start(&limiter->helper,
                        &(struct helper_task){run_limiter, limiter, {limiter->proxy_link, 1}}, error);
}

bool limiter_take_alarm(const struct limiter *limiter, struct error *error)
{
    return message_expect(limiter->helper.channel, LIMITER_TO_LAUNCHER, MESSAGE_ALARM, NULL,
                          "the process that watches the run's limits died, so the run was ended", error);
}

void limiter_stop(struct limiter *limiter)
{
    struct message last;

    if (!limiter->helper.pid)
        return;
    shutdown(limiter->helper.channel, SHUT_WR);
    while ((last = message_receive(limiter->helper.channel, LIMITER_TO_LAUNCHER)).type == MESSAGE_ALARM)
        message_free(&last);
    limiter->group = copy_string(json_string(last.body, "group"));
    message_free(&last);
}

void limiter_free(struct limiter *limiter)
{
    if (!limiter->plan)
        return;
    helper_end(&limiter->helper);
    descriptor_close(&limiter->proxy_link[0]);
    descriptor_close(&limiter->proxy_link[1]);
    if (limiter->group)
        rmdir(limiter->group);
    free(limiter->group);
}
