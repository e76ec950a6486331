#include "launcher/broker/broker.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/broker/callers.h"
#include "lib/base/memory.h"

void broker_plan(struct broker *broker, struct box_plan *plan, const struct box_config *config,
                 const struct authorizer *authorizer)
{
    static const struct authorizer lenient;

    broker->authorizer = authorizer ? authorizer : &lenient;
    backend->name_shared(&broker->shared, config->rules.boundary->state);
    plan->shared = &broker->shared;
    command_basis_make(&broker->basis, plan, config);
    plan->role = BOX_CALLER;
    plan->published.count = 0;
    plan->sockets = (struct box_sockets){0};
    plan->forwards.count = 0;
}

bool broker_describe(const struct broker *broker, FILE *out, struct error *error)
{
    struct command_plan made;
    bool is_made =
        command_plan_make(&made, &broker->basis, (struct command_terms){broker->authorizer->standing}, error);
    char *profile = is_made ? backend->describe(&made.plan) : NULL;

    if (profile)
        fprintf(out, "\n# The box of dsh's commands\n%s", profile);
    free(profile);
    command_plan_free(&made);
    return is_made;
}

static void on_dismissal(evutil_socket_t channel, short what, void *loop)
{
    event_base_loopbreak(loop);
}

static void serve(const struct authorizer *authorizer, struct sandbox_pool *pool, int listener, int channel)
{
    struct callers callers = {authorizer, pool};

    if (authorizer->on_start)
        authorizer->on_start(authorizer->owner, pool->loop, pool->proxy_channel);
    callers_listen(&callers, listener);
    event_base_once(pool->loop, channel, EV_READ, on_dismissal, pool->loop, NULL);
    if (MESSAGE_SEND(channel, MESSAGE_READY))
        event_base_dispatch(pool->loop);
    if (authorizer->on_stop)
        authorizer->on_stop(authorizer->owner);
    readers_end(&callers.readers);
}

static void run_broker(void *owner, int channel)
{
    struct broker *broker = owner;
    struct sandbox_pool pool = {event_base_new(), &broker->basis, &broker->shared, broker->proxy_channel};
    struct error error = {"cannot start the broker's event loop"};
    bool is_bad_input = false;

    if (pool.loop && sandbox_pool_open(&pool, broker->authorizer->standing, &is_bad_input, &error))
        serve(broker->authorizer, &pool, broker->listener, channel);
    else
        MESSAGE_SEND(channel, MESSAGE_ERROR, with_text("text", error.text),
                     with_flag("is_bad_input", is_bad_input));
    sandbox_pool_close(&pool);
    backend->close_shared(&broker->shared);
    process_close_others(&(struct descriptors){0});
    process_wait(&pool.helper);
}

bool broker_start(struct broker *broker, struct box *caller, int proxy_channel, int lifeline,
                  struct error *error)
{
    int kept[] = {caller->listener, proxy_channel, lifeline, broker->shared.user, broker->shared.mounts};

    broker->listener = caller->listener;
    broker->proxy_channel = proxy_channel;

    bool has_started = helper_start(&broker->helper,
                                    &(struct helper_task){run_broker, broker, {kept, COUNT_OF(kept)}}, error);
    descriptor_close(&caller->listener);
    return has_started;
}

bool broker_await(const struct broker *broker, bool *is_bad_input, struct error *error)
{
    struct message report;
    bool is_ready = message_expect(broker->helper.channel, HELPER_TO_PARENT, MESSAGE_READY, &report,
                                   "cannot build the box for dsh's commands", error);

    *is_bad_input = json_flag(report.body, "is_bad_input");
    message_free(&report);
    return is_ready;
}

void broker_dismiss(const struct broker *broker)
{
    if (!broker->helper.pid)
        return;
    shutdown(broker->helper.channel, SHUT_WR);
    for (struct message unread; (unread = message_receive(broker->helper.channel, HELPER_TO_PARENT)).type;)
        message_free(&unread);
}

void broker_end(struct broker *broker)
{
    helper_end(&broker->helper);
    backend->close_shared(&broker->shared);
    command_basis_free(&broker->basis);
}
