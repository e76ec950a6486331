#include "launcher/limiter/limiter.h"

#include <sys/socket.h>
#include <unistd.h>

#include "launcher/limiter/sampler.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/memory.h"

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
    if (!disk_use_begin(&limiter->disk, limits, error))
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
    int kept[] = {limiter->proxy_link[0], limiter->disk.walker.pid ? limiter->disk.walker.channel : -1};

    limiter->box = box;
    limiter->broker = broker;
    return helper_start(&limiter->helper, &(struct helper_task){sampler_run, limiter, {kept, COUNT_OF(kept)}},
                        error);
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
    limiter->has_group = json_flag(last.body, "has_group");
    message_free(&last);
}

void limiter_free(struct limiter *limiter)
{
    if (!limiter->plan)
        return;
    helper_end(&limiter->helper);
    helper_end(&limiter->disk.walker);
    descriptor_close(&limiter->proxy_link[0]);
    descriptor_close(&limiter->proxy_link[1]);
    if (limiter->has_group && backend->meter->remove_groups)
        backend->meter->remove_groups();
}
