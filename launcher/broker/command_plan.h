/* The plan of a box for dsh's commands: that of dsh's own, less all that is dsh's. */
#pragma once

#include "launcher/box_config/box_config.h"

/* What each is made from. It borrows what the run's configuration does. */
struct command_basis {
    struct box_plan plan;
    struct box_config config;
    struct box_request request; /* names the keys that the user passed, and no more */
};

/* `plan` is dsh's, before box_config_complete(). */
void command_basis_make(struct command_basis *basis, const struct box_plan *plan,
                        const struct box_config *config);
void command_basis_free(struct command_basis *basis);

struct command_terms {
    const struct rights *rights; /* NULL for none */
    bool is_read_only;
    const char *ticket; /* for the proxy, where commands are offline but for these; or NULL */
};

struct command_plan {
    struct box_plan plan;
    char *files;
};

/* Free it whatever the result. */
MUST_CHECK bool command_plan_make(struct command_plan *made, const struct command_basis *basis,
                                  struct command_terms terms, struct error *error);
void command_plan_free(struct command_plan *made);

/* Differs once a box that was built on these terms no longer enforces them. Allocated. */
char *command_terms_mark(struct command_terms terms);
