/* An ephemeral run. launcher/ephemeral/kept.h says what its folder holds. */
#pragma once

#include <time.h>

#include "launcher/ephemeral/confined/inventory.h"

/* Begin with the zero value, and free it whatever happens. */
struct kept_run {
    char *id, *folder;
    char *copies; /* live/ or kept/ */
    char *project, *command, *workspace;
    struct strings trees; /* the real ones: the workspace, and a repository that it shares */
    bool is_overlay;
    time_t started;
    int lock; /* 0 for none */
    char *user_home;
    struct inventory original, copied; /* only in a helper */
};
