/* The folders of a run that must see none of the user's work: a workspace and a fake home of its own, in the
 * state folder. The rules, keys and logs stay the user's. */
#pragma once

#include "launcher/paths/run_paths.h"

/* The zero value is closed. */
struct scratch {
    char *folder;
    int lock;
    struct run_paths paths;
    bool borrows_places;
};

/* One `action` at a time can have the folder of this name. Close the scratch whatever the result. */
MUST_CHECK bool scratch_open(struct scratch *scratch, const struct run_paths *real, const char *name,
                             const char *action, bool starts_empty, struct error *error);
/* The folder stays. */
void scratch_close(struct scratch *scratch);
