/* A --log that the box could reach is written in the state folder, and copied out once the box has ended. */
#pragma once

#include "launcher/paths/boundary.h"

/* Sets `*destination` to the allocated real path where the log must be copied, or NULL where the proxy can
 * write `chosen` itself. */
MUST_CHECK bool log_copy_choose(const struct boundary *boundary, const char *chosen, char **destination,
                                struct error *error);
/* Copies the log, and the files that continue it. Follows no link, and overwrites no file. */
MUST_CHECK bool log_copy(const char *log, const char *destination, struct error *error);
