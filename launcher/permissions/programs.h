/* Where a command finds a program by its name. */
#pragma once

#include "launcher/paths/boundary.h"

/* Set the boundary; the rest starts as zero, and saves work from one search to the next. */
struct programs {
    const struct boundary *boundary;
    struct strings folders;    /* those of the box's PATH, each once */
    struct strings with_parts; /* the folders whose parts have been given */
};

/* Adds the real path of each program of that name that the box cannot have written, in the order of PATH. */
void programs_find(struct programs *programs, const char *name, struct strings *paths);
/* Adds the folders from which these programs start their own parts, as a compiler does, unless it has before.
 */
void programs_add_parts(struct programs *programs, struct strings *paths);
void programs_free(struct programs *programs);

/* Adds the patterns under a keyword of profiles/permissions/commands.txt, as rules spell them. */
void command_patterns_add(const char *keyword, struct strings *patterns);
