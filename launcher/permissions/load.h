/* Reads permissions.yaml, and the preset that --strict adds. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/permissions/permissions.h"
#include "lib/base/yaml.h"

enum { PERMISSIONS_SIZE_LIMIT = 1 << 20, PERMISSIONS_RULE_LIMIT = 1000 };

/* Adds the rules of a parsed file, or fails with FILE:LINE:COLUMN. Adds the links that their paths lead
 * through to `links`. */
MUST_CHECK bool permissions_read(struct permissions *permissions, const struct boundary *boundary,
                                 const struct yaml_node *root, struct links *links, struct error *error);

/* Reads `permissions->file`, which may be missing. Tells the boundary which further folders the box may come
 * to write, so that the launcher trusts nothing in them. */
MUST_CHECK bool permissions_load(struct permissions *permissions, struct boundary *boundary, bool is_strict,
                                 struct error *error);
