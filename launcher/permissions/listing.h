/* The rules as messages and --check put them. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/permissions/permissions.h"

void listing_add_permissions(struct text *text, const struct boundary *boundary,
                             const struct permissions *permissions);

/* A rule's subject as one would write it: a path starts with ./ or ~/ where it can. Allocated. */
char *permissions_spell(const struct boundary *boundary, const struct permission_rule *rule);
/* Says that this rule denies the right, and returns false. */
bool permissions_refuse(const struct boundary *boundary, const struct permission_rule *rule, unsigned right,
                        struct error *error);
