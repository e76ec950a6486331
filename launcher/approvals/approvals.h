/* The permissions of a run: what each box starts with. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/permissions/permissions.h"

/* Begin with the zero value. */
struct approvals {
    const struct boundary *boundary;
    char *file;
    struct permissions permissions;
    struct rights standing; /* of a command */
    bool reads_lines;       /* whether any rule calls for reading a command before it runs */
    char *parser;           /* shfmt, if so and if it is installed */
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
/* Makes rules of an "always", in the file and for this run; or changes neither. */
MUST_CHECK bool approvals_remember(struct approvals *approvals, const struct permissions *granted,
                                   struct error *error);
