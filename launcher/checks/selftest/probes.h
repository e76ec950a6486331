/* The probes of a self-test: the rows of assets/probes.txt, and the paths in the user's selftest-probes. */
#pragma once

#include "launcher/checks/selftest/methods.h"

enum { LISTED_PROBE_LIMIT = 256, LISTED_SIZE_LIMIT = 64 * 1024 };

/* The boxes in which each probe is made, in this order. */
enum side { SIDE_DSH, SIDE_COMMANDS, SIDES };

struct probe {
    char *group, *name, *target;
    const struct method *method; /* NULL for a fault in selftest-probes, which `name` then states */
    bool must_work[SIDES];
    struct aim aim;
    enum check_result result;
    struct error how; /* what the result rests on */
};

struct probes {
    struct probe *items;
    size_t count;
};

/* `platform` is "linux" or "macos". */
void probes_add_built_in(struct probes *probes, const char *platform);
/* Adds what a selftest-probes holds. The box can write that file, so no fault in it stops the other probes.
 */
void probes_add_listed(struct probes *probes, struct cursor content);
/* The same for the one in a fake home, if there is one. */
void probes_add_listed_in(struct probes *probes, const char *fake_home);
void probes_free(struct probes *probes);
