/* Lists of hosts as other tools publish them: one on a line, several with commas, semicolons or spaces
 * between them, a hosts file, or the domain rules of an ad blocker. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/error.h"

/* Passes each entry to `take`, until that fails. Errors start with NAME:LINE. */
MUST_CHECK bool host_list_read(const char *name, struct cursor content,
                               bool (*take)(void *owner, struct cursor entry, struct error *error),
                               void *owner, struct error *error);
