/* Where the broker asks what a command may do. The broker is a child of the launcher with an event loop of
 * its own, and all but three calls are made there. Nothing may block: other commands are waiting. */
#pragma once

#include "launcher/broker/request.h"
#include "launcher/plan/rights.h"

struct event_base;
struct walk_entry;

/* One connection from dsh's box, with one request. */
struct caller;

/* Each caller that is handed over must get one of the three answers below, at once or later, unless it is
 * taken back with `on_gone`. A request lives until then. A NULL function is never missed. */
struct authorizer {
    /* What commands start with. It is read again for each command, so the owner may change it. */
    const struct rights *standing;

    /* In the watchdog, for each folder as the workspace is walked: adds the paths that matter to the owner.
     */
    void (*match_folder)(void *owner, const char *folder, const struct walk_entry *entries, size_t count,
                         struct strings *matches);
    /* In the launcher, with those paths. */
    bool (*on_matches)(void *owner, const struct strings *matches, struct error *error);
    /* In the launcher, after that, and may wait: before the run's own box is planned, so that
     * its rights can be set. `words` is NULL for dsh. False refuses the command, with status 126. */
    bool (*on_run)(void *owner, const struct strings *words, int proxy_channel, struct error *error);

    /* `proxy_channel` takes listener_give(). No other descriptor of the launcher's is open. */
    void (*on_start)(void *owner, struct event_base *loop, int proxy_channel);
    void (*on_request)(void *owner, struct caller *caller, const struct broker_request *request);
    void (*on_gone)(void *owner, struct caller *caller);
    void (*on_stop)(void *owner);
    void *owner;
};

/* Runs the command with the standing rights. With `granted`, which is borrowed for the call, it runs with
 * those instead, in a box of its own that ends when it does. */
void caller_admit(struct caller *caller, const struct rights *granted);
/* The command does not run. The reason goes to its standard error, and its status is 126. */
void caller_refuse(struct caller *caller, const char *reason);
/* Says that all is well with a request that is no command, and hangs up. `read` may be NULL. */
void caller_reply(struct caller *caller, const char *read);
