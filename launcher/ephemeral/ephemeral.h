/* --ephemeral: a run on a private copy of the workspace, with a throwaway home. */
#pragma once

#include "launcher/ephemeral/kept.h"
#include "launcher/os/terminal.h"
#include "launcher/run/run.h"

/* The zero value has not begun. */
struct ephemeral {
    struct kept_run run;
    struct terminal terminal;
    bool is_saved, has_left, is_stuck, has_ended;
};

/* Makes the copy, and moves the run's paths into it. The request's run will end it. `words` are what the user
 * has asked to run. */
MUST_CHECK bool ephemeral_begin(struct ephemeral *ephemeral, struct run_paths *paths,
                                struct run_request *request, const struct strings *words, bool is_full_copy,
                                struct error *error);
/* Call it whatever has happened: it also ends one whose run never started. */
void ephemeral_free(struct ephemeral *ephemeral);
