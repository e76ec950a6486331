/* A back end: what one kind of sandbox does to enforce a plan. linux/ and macos/ each have one. The members
 * that are marked optional are NULL where a back end has no need for them. */
#pragma once

#include "launcher/plan/plan.h"
#include "launcher/sandbox/meter.h"
#include "lib/process/process.h"

/* `find` is given `owner` and a name, and returns an allocated path or NULL. */
struct program_finder {
    char *(*find)(const void *owner, const char *name);
    const void *owner;
};

struct backend {
    const char *name;
    const char *system_table;  /* in profiles/ */
    bool shares_loopback;      /* any local program can reach the proxy, which must demand a credential */
    bool guards_missing_paths; /* a rule holds for a path that does not exist yet */
    bool reports_denials;      /* to the system's log; see macos/denial_watch.h */
    const struct meter *meter;

    /* Planning, in this order. */

    /* Where a box will find the files that were made for its run. Allocated; creates nothing. */
    char *(*files_folder)(void);
    /* Optional: whether a Unix socket of the host, in a folder that the box sees, needs an entry to hide it.
     */
    bool (*exposes_sockets)(void);
    /* Optional: whether a box's init process can judge each change to a git folder, and save harmless
     * settings. */
    bool (*mediates_git)(void);
    /* Sets the plan's proxy port. Where that is on the host, hands its listener to the proxy. */
    bool (*choose_port)(struct box_plan *plan, int proxy_channel, struct error *error);
    /* Adds what the platform needs to a plan that has all its other paths. */
    void (*complete)(struct box_plan *plan);
    /* Optional, for a plan that has its rules: fails, with the rule's origin, on one that cannot be enforced;
     * hides the sockets that are exposed; and leaves the writable git folders to the mediator. */
    bool (*adapt)(struct box_plan *plan, const struct git_paths *git, struct error *error);
    /* Optional: adds what differs once a box that was built with this rule no longer holds to it. */
    void (*mark_rule)(struct text *mark, const struct path_rule *rule);
    /* The profile of a settled plan, for people to read. Allocated. */
    char *(*describe)(const struct box_plan *plan);

    /* Building a box, in this order. */

    /* Adds the words that go before the command that is to be boxed, and the descriptors that they name. */
    bool (*prepare)(const struct box_plan *plan, struct program_finder finder, struct strings *words,
                    struct descriptors *kept, struct error *error);
    /* Optional: in the process that is about to become the sandbox program. Adds descriptors for init. */
    bool (*enter)(const void *plan, struct descriptors *kept, struct error *error);
    /* Says why the box did not start, given what the sandbox program printed. Returns false. */
    bool (*explain)(const char *complaint, struct error *error);
    /* Joins a box that waits to start to the proxy. `network` comes from its init process. `*helper` may
     * become a process that ends when the proxy has. */
    bool (*connect)(const struct box_plan *plan, int network, int proxy_channel, pid_t *helper,
                    struct error *error);
    /* Optional: undoes a `prepare` that succeeded, once the box has ended. */
    void (*clean_up)(const struct box_plan *plan);

    /* What several boxes share. */

    /* Enough for a plan, and makes nothing. `state` is a folder of ours that no box sees. */
    void (*name_shared)(struct shared_namespaces *shared, const char *state);
    bool (*open_shared)(struct shared_namespaces *shared, struct error *error);
    /* Once every box has ended. The zero value is fine. */
    void (*close_shared)(struct shared_namespaces *shared);
};

/* The one that this build uses. */
extern const struct backend *const backend;

static inline bool backend_mediates_git(void)
{
    return backend->mediates_git && backend->mediates_git();
}
