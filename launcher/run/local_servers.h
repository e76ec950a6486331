/* --local-servers: whether commands may listen on a loopback that they share with the user's machine. */
#pragma once

#include "launcher/plan/plan.h"
#include "lib/base/places.h"

/* Each project has its own setting. */
bool local_servers_are_saved(const struct places *places);
MUST_CHECK bool local_servers_save(const struct places *places, bool are_on, struct error *error);

/* Finds the ports that stay closed, once the proxy listens on all of its own. The plan's canary port, unless
 * it is 0, must turn out to be one. */
MUST_CHECK bool local_servers_close_ports(struct port_set *closed, const struct box_plan *plan,
                                          struct error *error);
