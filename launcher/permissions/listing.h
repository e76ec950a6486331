/* The rules as --check prints them. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/permissions/permissions.h"

void listing_add_permissions(struct text *text, const struct boundary *boundary,
                             const struct permissions *permissions);
