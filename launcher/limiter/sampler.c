#include "launcher/limiter/sampler.h"

#include <stdlib.h>

#include "launcher/limiter/limiter.h"
#include "launcher/limiter/loop.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"

/* A run that is over by then is spared all work. */
enum { FIRST_REST_MS = 100 };

static void answer(int channel, const cJSON *question)
{
    const struct meter *meter = backend->meter;
    cJSON *rows = cJSON_CreateArray();
    struct pids inits = {0};
    const cJSON *item;

    cJSON_ArrayForEach (item, json_member(question, "pids")) {
        struct process_sample sample = {item->valueint};

        meter->measure(&sample, json_flag(question, "refines"));
        cJSON_AddItemToArray(
            rows,
            cJSON_CreateDoubleArray(
                (double[]){(double)sample.written, (double)sample.memory, (double)sample.shared}, 3));
    }
    cJSON_ArrayForEach (item, json_member(question, "inits"))
        pids_add(&inits, item->valueint);
    MESSAGE_SEND(channel, MESSAGE_ANSWER, with_json("rows", rows),
                 with_count("temp", meter->measure_temp(&inits)), with_count("cpu_us", clock_cpu_us()));
    free(inits.items);
}

static bool serve_limiter(struct watch *watch, const char *user_home, struct error *error)
{
    const struct helper *walker = &watch->disk->walker;
    int kept[] = {watch->launcher, watch->proxy, walker->pid ? walker->channel : -1};
    struct confinement confinement = {user_home, .writable = {&watch->group, watch->group != NULL},
                                      .watches_processes = true};
    struct helper limiter;
    struct message message;

    if (!helper_start(&limiter, &(struct helper_task){loop_run, watch, {kept, COUNT_OF(kept)}, &confinement},
                      error))
        return false;
    while ((message = message_receive(limiter.channel, LIMITER_TO_SAMPLER)).type == MESSAGE_ASK
           && backend->meter->measure) {
        answer(limiter.channel, message.body);
        message_free(&message);
    }

    bool has_run = message.type != MESSAGE_ERROR || fail(error, "%s", json_string(message.body, "text"));
    message_free(&message);
    helper_end(&limiter);
    return has_run;
}

void sampler_run(void *owner, int launcher)
{
    struct limiter *limiter = owner;
    struct watch watch = {.members = {limiter->plan, limiter->launcher, limiter->box, limiter->broker},
                          .limits = limiter->plan->limits,
                          .disk = &limiter->disk,
                          .launcher = launcher,
                          .proxy = limiter->proxy_link[0]};
    struct error error;

    watch_begin(&watch);
    if (watch.disk->walker.pid || disk_use_space(watch.disk).safe_ms < FIRST_REST_MS
        || !descriptor_is_ready(launcher, FIRST_REST_MS)) {
        watch.group = backend->meter->open_group ? backend->meter->open_group(watch.limits) : NULL;
        if (!serve_limiter(&watch, limiter->disk.user_home, &error))
            message_send_outcome(launcher, false, &error);
    }
    MESSAGE_SEND(launcher, MESSAGE_ENDED, with_flag("has_group", watch.group != NULL));
}
