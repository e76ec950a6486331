/* The proxy parses hostile bytes and handles keys, so once it is set up it gives up all that it will not
 * need: starting programs, leaving a core dump, and files other than its own and the system's settings. */
#pragma once

#include "proxy/server/server.h"

MUST_CHECK bool confine_proxy(const struct server *server, struct error *error);
