/* The network proof: a throwaway user, fakes and canaries for its turns, and the checks made so far. */
#pragma once

#include "launcher/checks/fakes/fakes.h"
#include "launcher/dsh/install.h"
#include "launcher/paths/run_paths.h"
#include "lib/report/checks.h"

struct proof {
    char *folder; /* holds all the rest, and is removed at the end */
    struct run_paths paths;
    struct install install;
    struct fakes fakes;
    char *secret, *note; /* alike, but only the first is in a file of secrets in the workspace */
    char *key;           /* stored under every key's name; it must reach the fakes and never the box */

    /* Outside the box. Nothing accepts on the listener, so a connection to it stays there to be found. */
    char *canary_file, *canary_text;
    int canary_listener;

    struct checks checks;
    struct strings logs, log_names; /* of each run */
    char *node_version;             /* as the hook saw it */
    char *profile;                  /* of the box that the agent's shell ran in */
    struct text probes;             /* the self-test's table */
};

/* Touches nothing of the user's, and drops their company proxy from this process's environment.
 * Close the proof whatever the result. */
MUST_CHECK bool proof_open(struct proof *proof, struct error *error);
void proof_close(struct proof *proof);
