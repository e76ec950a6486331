/* The permissions of a run: what each box starts with, and what a command gains once the user agrees. */
#pragma once

#include "launcher/permissions/question.h"

/* Begin with the zero value. */
struct approvals {
    const struct boundary *boundary;
    char *file;
    struct permissions permissions;
    struct rights standing; /* of a command */
    char *parser;           /* NULL where no rule calls for reading a command */
};

/* Reads permissions.yaml in the folder `config`, and tells the boundary what it grants. Close it whatever the
 * result. */
MUST_CHECK bool approvals_open(struct approvals *approvals, struct boundary *boundary, const char *config,
                               bool is_strict, struct error *error);
/* Works out `standing` from the rules as they now are. */
void approvals_settle(struct approvals *approvals);
void approvals_close(struct approvals *approvals);

/* Whether any rule says "ask". */
bool approvals_may_ask(const struct approvals *approvals);

/* Finds what a command needs, or fails with the reason why it may not run. Free the needs either way. */
MUST_CHECK bool approvals_review(const struct approvals *approvals, const struct strings *words,
                                 const char *folder, struct required_rights *required, struct error *error);
/* Takes the proxy's answer to a question about `required`. An "always" becomes a rule, in the file too. */
MUST_CHECK bool approvals_take_answer(struct approvals *approvals, const struct required_rights *required,
                                      const cJSON *message, struct error *error);

/* For a command that is the whole run: reviews it, waits for any answer, and sets its rights. */
MUST_CHECK bool approvals_await(struct approvals *approvals, const struct strings *words, int proxy_channel,
                                struct rights *rights, struct error *error);
