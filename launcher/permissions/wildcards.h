/* Rules for paths with a * in them. The kernel takes no patterns, so each path that one matches as the
 * workspace is walked gets a rule of its own. */
#pragma once

#include "launcher/os/walk.h"
#include "launcher/permissions/permissions.h"
#include "lib/base/string_list.h"

/* A pattern as the user typed it. Returns it relative to the workspace, allocated; or NULL. */
char *wildcard_parse(const char *typed, struct error *error);
/* A * stays within a name, and a part that is two of them stands for any folders, or none. Case does not
 * matter, as on a Mac's disk. */
bool wildcard_matches(const char *pattern, const char *path);

/* Adds the paths of those of a folder's entries that a wildcard matches. */
void wildcards_match(const struct permissions *permissions, const char *workspace, const char *folder,
                     const struct walk_entry *entries, size_t count, struct strings *matches);
/* Adds the rules for such paths. False once there would be more than PERMISSIONS_RULE_LIMIT. */
MUST_CHECK bool wildcards_expand(struct permissions *permissions, const char *workspace,
                                 const struct strings *matches, struct error *error);
