/* The TCP ports on which this machine's programs listen, at any of its addresses. */
#pragma once

#include "launcher/plan/plan.h"

/* Adds them, and any port that it cannot be sure of. It sends nothing, and listens nowhere. */
MUST_CHECK bool busy_ports_find(struct port_set *busy, struct error *error);
