/* Puts a run under the project's permissions. This is all that the command line needs of this folder. */
#pragma once

#include "launcher/approvals/approval_requests.h"
#include "launcher/run/run.h"

/* Begin with the zero value. */
struct permissions_setup {
    struct approval_requests requests; /* first, so that the authorizer's owner is the setup too */
    struct authorizer authorizer;
    struct rights first_box;
    bool has_run_command; /* as the whole run */
};

/* Reads the project's permissions and, if there are any, puts the request under them. Close the setup
 * whatever the result. */
MUST_CHECK bool permissions_setup_open(struct permissions_setup *setup, struct boundary *boundary,
                                       const char *config, bool is_strict, struct run_request *request,
                                       struct error *error);
/* Prints the rules that permissions_setup_open() put a request under. */
void permissions_setup_describe(const struct run_request *request, FILE *out);
/* `status` is the run's. After a command that failed, says how to ask for more. */
void permissions_setup_close(struct permissions_setup *setup, int status);
