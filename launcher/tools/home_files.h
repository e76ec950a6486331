/* What we put in a workspace's home for the user's tools. Other runs may be using it, so no link is followed.
 */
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

/* Makes a folder of the home, and those above it. Returns a descriptor to close, or -1. */
int home_open_folder(const struct boundary *boundary, struct cursor name);
/* Gives a folder of the home a link to each thing in `store` that it lacks, and drops links to what has gone.
 */
void home_link_store(const struct boundary *boundary, struct cursor name, const char *store);
