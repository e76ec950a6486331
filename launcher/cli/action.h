/* What dsh-airlock can be asked to do. Each action has a file of its own, and a row in main.c. */
#pragma once

#include "launcher/dsh/choices.h"
#include "launcher/run/run.h"
#include "lib/base/options.h"

struct action {
    struct option_spec option;
    /* Returns the exit status. */
    int (*run)(const struct arguments *arguments);
    bool yields; /* beside another action it is only an option, as --model is */
    bool takes_ephemeral;
};

int action_web(const struct arguments *arguments);
int action_exec(const struct arguments *arguments);
int action_check(const struct arguments *arguments);
int action_run(const struct arguments *arguments);
int action_choose(const struct arguments *arguments);
int action_set_key(const struct arguments *arguments);
int action_set_local_servers(const struct arguments *arguments);
int action_import(const struct arguments *arguments);
int action_import_key(const struct arguments *arguments);
int action_selftest(const struct arguments *arguments);
int action_doctor(const struct arguments *arguments);
int action_prove(const struct arguments *arguments);
int action_test(const struct arguments *arguments);
int action_kept(const struct arguments *arguments);
int action_review(const struct arguments *arguments);

/* Follows the options that all runs share, then has `act` complete the request and return the exit status.
 * With `works_here`, the workspace defaults to the current folder. */
int action_with_request(const struct arguments *arguments, bool works_here,
                        int (*act)(const struct arguments *, const struct run_paths *, struct run_request *));
/* The same for a run whose rules include the chosen model and search. */
int action_with_choices(const struct arguments *arguments, bool works_here,
                        int (*act)(const struct arguments *, const struct run_paths *, const struct choices *,
                                   struct run_request *));
/* Each --limit. */
MUST_CHECK bool action_read_limits(const struct arguments *arguments, struct limits *limits,
                                   struct error *error);
/* --model, --base-url, and --search with the operand that is its URL. */
struct typed_choices action_typed_choices(const struct arguments *arguments);

/* For a run of dsh, which unlike --exec does not work in the current folder unless told to. */
void action_tell_workspace(const struct arguments *arguments, const struct run_paths *paths);
