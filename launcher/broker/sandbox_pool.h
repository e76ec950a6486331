/* The boxes in which dsh's commands run. Commands with the standing rights share one, so that each can stop
 * what another has started; those in read-only mode share a second. A command that was granted more has a box
 * to itself. All have one loopback and one temp folder. */
#pragma once

#include <sys/queue.h>

#include <event2/event.h>

#include "launcher/broker/authorizer.h"
#include "launcher/broker/command_plan.h"

/* Set the first four, and leave the rest zero. */
struct sandbox_pool {
    struct event_base *loop;
    struct command_basis *basis;
    struct shared_namespaces *shared;
    int proxy_channel; /* -1 for a run with no proxy */

    LIST_HEAD(, command_box) all;
    size_t count;
    struct command_box *standing[2]; /* by whether it is read-only */
    bool has_network, is_offline;
    struct strings temp_tops; /* see plan_top_in_temp(); those that the first box holds in place */
    pid_t helper;             /* the caller reaps it, once the proxy has ended */
};

/* Builds the first, and with it the commands' network. `*is_bad_input` says whether a rule was the cause. */
MUST_CHECK bool sandbox_pool_open(struct sandbox_pool *pool, const struct rights *standing,
                                  bool *is_bad_input, struct error *error);
/* Hands a client over to the box that is to run its command. The connection stays the caller's to close. */
MUST_CHECK bool sandbox_pool_run(struct sandbox_pool *pool, const struct broker_request *command,
                                 const struct rights *rights, bool is_granted, int client,
                                 struct error *error);
/* Ends them all, and waits for that. */
void sandbox_pool_close(struct sandbox_pool *pool);
