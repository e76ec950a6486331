/* Lines for the summary on what a box lacked, where that leaves nothing in the log: a server on this machine
 * that it dialled, and a path that its failed command names. */
#pragma once

#include "launcher/run/state.h"

/* Once the proxy has ended. */
void hints_add(struct text *summary, const struct run *run);
