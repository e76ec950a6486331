/* The run's own airlock-proxy. proxy/cli/launcher_link.h has the messages. */
#pragma once

#include "launcher/paths/run_paths.h"
#include "launcher/plan/plan.h"
#include "launcher/tools/user_settings.h"
#include "lib/process/helper.h"

/* The zero value of each member is the usual choice. All is borrowed. */
struct proxy_request {
    const char *allowlist; /* NULL for the project's */
    const char *log;       /* NULL for a new one in the state folder */
    const char *rules;     /* a second allowlist document, for the chosen model and search */
    const char *model;     /* for the log */
    const char *model_url; /* the proxy connects there ahead of dsh; or NULL */
    const char *search;    /* the URL that dsh searches at, for the preset search-results; or NULL */
    bool only_rules;       /* nothing is allowed but what `rules` allows */
    bool explains;         /* a denial is explained inside the tunnel */
    bool local_servers;    /* for the log; the run sets it */
    bool asks;             /* an unlisted host waits for the user's answer */
    const char
        *ui_title; /* unless NULL, the UI proxy is opened; see proxy/ui_proxy/ui_proxy.h for the three */
    const char *ui_note;
    uint16_t ui_port;
    const struct box_sockets *sockets; /* for the log; the run sets it */
    struct user_settings *tools;       /* the run's, which the start fills in */
};

/* Returns without waiting for it. */
MUST_CHECK bool proxy_child_start(struct helper *proxy, const struct run_paths *paths,
                                  const struct proxy_request *request, bool reloads, struct error *error);
/* The `ready` message, or NULL. `*is_bad_input` says whether a file of the user's was the cause. */
cJSON *proxy_child_await(const struct helper *proxy, bool *is_bad_input, struct error *error);
/* Has it seal the log, and returns at once. */
void proxy_child_dismiss(const struct helper *proxy);
/* Waits for it to end, and tells the user if the log could not be sealed. Adds the ports of the box's
 * loopback on which a connection found nobody. Sets `*unwritten` to the counts that the log could not take,
 * if any. */
void proxy_child_end(struct helper *proxy, struct box_ports *refused_ports, char **unwritten);
