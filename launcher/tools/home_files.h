/* What we put in a workspace's home for the user's tools. A confined helper writes it; this side only looks
 * whether it is there. */
#pragma once

#include "launcher/tools/user_settings.h"

/* Writes each file that has changed since the last start or is missing, and removes those that are no longer
 * wanted. A file of that name in the fake home comes first. What the box had made of one is kept as NAME.old.
 */
MUST_CHECK bool home_files_update(const struct user_settings *settings, const struct boundary *boundary,
                                  struct error *error);
/* Whether the file at this path is as home_files_update() wrote it. */
bool home_files_is_ours(const struct user_settings *settings, const struct boundary *boundary,
                        const char *path);
