/* The ports on which this machine's programs listen, at any of its addresses. */
#pragma once

#include "launcher/plan/plan.h"

/* Adds them, or fails if it cannot see those of other users. */
MUST_CHECK bool busy_ports_find(struct port_set *busy, struct error *error);
