/* Which of a Mac's browsers keeps the web UI's page from the network, as Safari does not. */
#pragma once

#include "launcher/paths/boundary.h"

/* The path of the first such app in /Applications or ~/Applications that no box can write, allocated; or
 * NULL. */
char *browser_choose_app(const struct boundary *boundary);
