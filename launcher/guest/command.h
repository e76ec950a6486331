/* Starting a command and seeing it end, for the init process and for a supervisor. */
#pragma once

#include <signal.h>

#include "lib/ipc/message.h"

/* For a child: unblocks signals and runs an order's "command" with its "environment", or says why not and
 * exits as a shell would. */
_Noreturn void command_exec(const struct message *order);
/* From now on the end of a child interrupts a wait under this mask, and nothing else. */
void command_await_children(sigset_t *while_waiting);
/* Sends `ended`, for a status from waitpid(). */
void command_report_end(int channel, int status);
