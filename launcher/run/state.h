/* A run in progress, for this folder only. run.c lists its steps in order. */
#pragma once

#include "launcher/broker/broker.h"
#include "launcher/os/terminal.h"
#include "launcher/run/run.h"
#include "launcher/run/wait.h"
#include "launcher/sandbox/macos/denial_watch.h"

struct run {
    const struct run_paths *paths;
    const struct run_request *request;
    struct run_result *result;
    bool is_for_show;  /* nothing is started or made */
    bool is_bad_input; /* a step that fails may say that a file of the user's was the cause */

    struct strings passed; /* the user's --env, as NAME=VALUE */
    struct box_sockets sockets;
    struct box_forwards forwards;
    char *log_destination;  /* where the log is to be copied, or NULL */
    char *allowlist;        /* its real path */
    struct strings guarded; /* the files of its rules and its log */

    struct user_settings tools; /* none in a run that has no proxy */

    struct helper proxy;
    cJSON *ready;                   /* the proxy's message */
    struct box_ports refused_ports; /* of the box's loopback, once the proxy has ended */
    char *unwritten;                /* likewise, what the log could not take; or NULL */
    struct guard guard;
    struct denial_watch denials;

    char *root;                    /* the plan's */
    struct port_set *closed_ports; /* the same; NULL without local servers */
    int canary;                    /* listens on the plan's canary port, or -1 */
    struct box_plan plan;
    struct box_config config;
    struct box box;
    struct broker broker;
    struct limiter limiter;

    struct waiting waiting;
    struct terminal terminal;
    bool has_started;
};

/* -1 for a run that has no proxy. */
static inline int run_proxy_channel(const struct run *run)
{
    return run->ready ? run->proxy.channel : -1;
}

typedef bool run_step(struct run *run, struct error *error);

/* planning.c */
run_step run_read_request, run_start_proxy, run_watch_denials, run_start_scan, run_plan_paths, run_await_scan,
    run_protect_paths, run_await_proxy, run_plan_tools, run_authorize, run_prepare_network, run_close_ports,
    run_complete_plan;
/* running.c */
run_step run_build_box, run_await_denials, run_prepare_limits, run_start_command, run_await_command;
/* After the last step, or the one that failed. */
void run_finish(struct run *run);
