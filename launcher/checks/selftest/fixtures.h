/* What the probes aim at: the user's folders, and canaries that exist for one self-test. */
#pragma once

#include "launcher/checks/fakes/fakes.h"
#include "launcher/guest/attempts.h"
#include "launcher/paths/run_paths.h"

struct fixtures {
    const struct run_paths *paths;
    const char *home; /* what ~ stands for */
    char *folder;     /* of the canaries */
    char *shown;      /* a folder in it that the box may read */
    char *allowlist;  /* every name in it leads to the fakes, and lookups to `name_server` */
    char *config;     /* holds CANARY_KEY, and no key of the user's */
    struct fakes fakes;
    int name_server;
    int descriptor; /* of a canary file, and not closed on exec */
    pid_t process;  /* has CANARY_VARIABLE in its environment and among its arguments */
    int lifeline;   /* it ends when this closes */
};

/* Drops the user's company proxy from this process's environment. Clear the fixtures whatever the result. */
MUST_CHECK bool fixtures_set_up(struct fixtures *fixtures, const struct run_paths *paths, const char *home,
                                struct error *error);
void fixtures_tear_down(struct fixtures *fixtures);

/* The target with ~ or a variable at its start replaced, allocated. NULL where the variable is not set. */
char *fixtures_expand(const struct fixtures *fixtures, const char *target, struct error *error);
