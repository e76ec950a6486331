/* What a command needs beyond its standing rights. Reading a command only decides what is asked:
 * whatever it misses, the kernel refuses. */
#pragma once

#include "launcher/permissions/permissions.h"
#include "launcher/permissions/programs.h"
#include "launcher/reader/script.h"

/* Set the first two, and the programs' boundary; the rest starts as zero. Each grant is a rule that allows.
 */
struct required_rights {
    const struct boundary *boundary;
    const struct permissions *permissions;

    struct permissions asked;   /* granted if the user agrees */
    struct permissions implied; /* granted without a question */
    struct programs programs;
};

/* Fails, with a reason for the agent, where a rule denies it. */
MUST_CHECK bool required_rights_of_script(struct required_rights *required, const struct script *script,
                                          const char *folder, struct error *error);
void required_rights_free(struct required_rights *required);
