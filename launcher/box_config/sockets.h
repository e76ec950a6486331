/* --socket and --ssh-agent: Unix sockets of the machine that a box may connect to. */
#pragma once

#include "launcher/box_config/box_request.h"
#include "launcher/paths/boundary.h"
#include "launcher/plan/plan.h"

/* Finds those that the request names. Free them whatever the result. */
MUST_CHECK bool sockets_find(struct box_sockets *sockets, const struct box_request *request,
                             const struct boundary *boundary, struct error *error);
void sockets_free(struct box_sockets *sockets);
/* Shows the plan's sockets, whatever else it says of their paths. */
void sockets_show(struct box_plan *plan);
/* The first socket that lies right in a folder, allocated; or NULL. */
char *sockets_first_in(const char *folder);
