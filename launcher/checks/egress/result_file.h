/* Writes a file of results, which may lie where the tested commands have been writing. */
#pragma once

#include "launcher/paths/boundary.h"

/* Makes the folder. In the workspace or either home it follows no link, and replaces what is in the way. */
MUST_CHECK bool result_file_write(const struct boundary *boundary, const char *name, struct cursor content,
                                  struct error *error);
