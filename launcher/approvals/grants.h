/* The gate between a reader's answer and what a request gains beyond the standing rights. A reader only names
 * the rights that it wants, each for a real path or a pattern that we know. The rules, as they are held here,
 * decide whether each is refused, asked about or given. */
#pragma once

#include "launcher/approvals/approvals.h"
#include "lib/ipc/message.h"

/* The zero value gains nothing. Each grant is a rule that allows. */
struct grants {
    struct permissions asked;   /* given if the user agrees */
    struct permissions implied; /* given without a question */
    char *summary;              /* what is asked, for the agent alone: a reader has worded it */
};

/* These fail, with a reason for the agent, where a rule denies it or the request is unsound. */
MUST_CHECK bool grants_of_answer(struct grants *grants, const struct approvals *approvals,
                                 const struct message *answer, struct error *error);
MUST_CHECK bool grants_of_tool(struct grants *grants, const struct approvals *approvals, const char *name,
                               struct error *error);

/* The standing rights with all the grants. */
void grants_to_rights(const struct grants *grants, const struct permissions *permissions,
                      struct rights *rights);
void grants_free(struct grants *grants);
