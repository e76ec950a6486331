/* What three records say of one turn: the proxy's log, the fakes, and the hook inside dsh. */
#pragma once

#include "launcher/checks/fakes/fakes.h"
#include "launcher/run/run.h"

/* A request is "METHOD HOST PATH". No list holds an item twice. */
struct evidence {
    struct run_result result;

    struct strings logged;              /* requests that the proxy allowed */
    struct strings allowed;             /* hosts */
    struct strings refused;             /* hosts that were denied, looked up, or tried round the proxy */
    struct strings trapped;             /* hosts */
    struct strings of_dsh, of_commands; /* hosts, by whose box tried them */
    struct strings
        trap_caught; /* requests, each with the size and fields of its body and its headers' names */

    cJSON *requests; /* all that the fakes received in this turn; see fakes.h */
    struct strings received;

    char *node_version;
    struct strings hooked;     /* requests */
    struct strings unexpected; /* connections and lookups, other than those for the proxy or the fakes */
};

/* Fills in the rest from `result`. The fakes had received `earlier` requests before the turn. */
MUST_CHECK bool evidence_gather(struct evidence *evidence, const struct fakes *fakes, int earlier,
                                struct error *error);
void evidence_free(struct evidence *evidence);

/* Adds the items with commas between them, or "none". */
void evidence_add_list(struct text *text, const struct strings *list);
