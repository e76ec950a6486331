/* Turns a request for a box into a request for dsh in that box. */
#pragma once

#include "launcher/dsh/choices.h"
#include "launcher/run/run.h"

struct launch {
    const struct choices *choices;
    const struct strings *words; /* dsh's arguments; the profile may stand alone, as the first */

    /* The zero value of each of these is the usual choice. */
    const cJSON *rows;         /* more patch rows, which come after ours */
    const char *settings_path; /* a file that dsh reads and writes, in place of the read-only copy */
    const char *preload;       /* a module among the request's files, for Node to load before dsh */
    bool needs_no_model;       /* start without a model, or without its key */
    bool keeps_deepseek;       /* for the proof's control: leave on what faces DeepSeek, and judge nothing */
    struct text *composed;     /* gets dsh's composed settings, which are then never taken from the cache */
};

/* Adds the command, our layer and its files. The caller adds choices_rules().
 * Where dsh, its patches or the layer have changed, this first has dsh compose its settings in a box of its
 * own, which also creates the profile, and fails unless the result is safe. */
MUST_CHECK bool launch_prepare(const struct launch *launch, const struct run_paths *paths,
                               struct run_request *request, struct error *error);
/* Fails, with what to type, unless a model is chosen and any key that it needs is stored. */
MUST_CHECK bool launch_check_model(const struct model *model, const struct places *places,
                                   struct error *error);
