/* One boot of dsh: what launch.c has found out, and what inspection.c judges. */
#pragma once

#include "launcher/dsh/install.h"
#include "launcher/dsh/invocation.h"
#include "launcher/dsh/launch.h"
#include "lib/policy/policy.h"

struct boot {
    const struct launch *launch;
    const struct run_paths *paths;
    struct install install;
    struct invocation invocation;
    struct policy *traps;
    cJSON *settings; /* the filtered copy; NULL under --setup */
    cJSON *layer;
    char *layer_text;
    struct strings turned_off; /* rows of an untested release that were found to face DeepSeek */
    bool takes_bare_profile;   /* "dsh headless", as later releases spell "dsh --profile headless" */
};

/* Adds `turned_off` to the layer and its text. */
void boot_turn_off(struct boot *boot);
/* Adds what the box needs to run Node, our scripts, and the command as far as the script's name. */
void boot_add_node(const struct boot *boot, struct box_request *request);
/* The same as far as dsh's own arguments: Node, `preload` (a name among the request's files, or NULL), dsh,
 * and where there is a profile, that and all patches. */
void boot_add_command(const struct boot *boot, const char *preload, struct box_request *request);
