/* What a command or a tool needs beyond its standing rights. Reading a command only decides what is asked:
 * whatever it misses, the kernel refuses. */
#pragma once

#include "launcher/permissions/permissions.h"
#include "launcher/permissions/programs.h"
#include "launcher/permissions/script.h"

enum { REQUIRED_RIGHT_LIMIT = 32 };

/* Set the first two; the rest starts as zero. Each grant is a rule that allows. */
struct required_rights {
    const struct boundary *boundary;
    const struct permissions *permissions;

    struct permissions asked;   /* granted if the user agrees */
    struct permissions implied; /* granted without a question */
    struct programs programs;
};

/* These fail, with a reason for the agent, where a rule denies it. */
MUST_CHECK bool required_rights_of_script(struct required_rights *required, const struct script *script,
                                          const char *folder, struct error *error);
MUST_CHECK bool required_rights_of_tool(struct required_rights *required, const char *name,
                                        struct error *error);

/* Adds to `asked` or `implied`. */
void required_rights_add(struct permissions *grants, enum subject_kind kind, const char *subject,
                         unsigned right);
/* Says that this rule denies the right, and returns false. */
bool required_rights_refuse(const struct required_rights *required, const struct permission_rule *rule,
                            unsigned right, struct error *error);

/* The standing rights with all the grants. */
void required_rights_grant(const struct required_rights *required, struct rights *rights);
void required_rights_free(struct required_rights *required);
