/* The simple commands that a command line will run, as far as reading it can tell. */
#pragma once

#include "launcher/reader/step.h"
#include "lib/base/json.h"

enum { SCRIPT_STEP_LIMIT = 2000, SCRIPT_LINE_LIMIT = 16, SCRIPT_DEPTH_LIMIT = 16 };

/* Set the first two; the rest starts as zero. */
struct script {
    const char *parser; /* shfmt's path; with NULL, shell lines are left unread */
    const char *home;   /* the box's */

    struct step *steps;
    size_t count;
    struct strings requests; /* what follows "# ask:" in the comments that begin a shell line */
    size_t line_count, depth;
};

/* Adds a command, and those that it is seen to start: through sh -c, env, xargs, find -exec and the like. */
MUST_CHECK bool script_add_command(struct script *script, char *const *words, size_t count,
                                   const char *folder, struct error *error);
/* The same for what shfmt made of `line`. */
MUST_CHECK bool script_add_tree(struct script *script, const cJSON *tree, const char *line,
                                const char *folder, struct error *error);
void script_free(struct script *script);
