/* Writes the rules of an "always" into permissions.yaml. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/permissions/permissions.h"

/* Appends each rule's "allow" for this workspace alone, and keeps every other byte. Makes the whole edit or
 * none of it, under a lock. Leaves a file that does not load, or would not, as it is. */
MUST_CHECK bool permissions_remember(const struct boundary *boundary, const char *file,
                                     const struct permissions *granted, struct error *error);
