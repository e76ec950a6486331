/* Where the user's files are kept, for one project or for none. */
#pragma once

#include "lib/base/error.h"

struct places {
    char *project;       /* NULL for none */
    char *home;          /* the user's real one */
    char *shared_config; /* $XDG_CONFIG_HOME/dsh-airlock */
    char *shared_state;  /* $XDG_STATE_HOME/dsh-airlock */
    char *config;        /* the same two, or projects/NAME inside them */
    char *state;
    char *allowlist; /* the default one, in `config` */
    char *logs;      /* in `state` */
};

/* Checks the project's name, and creates nothing. */
MUST_CHECK bool places_find(struct places *places, const char *project, struct error *error);
void places_free(struct places *places);
