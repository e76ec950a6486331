/* Gives a workspace's home what the user has put in the fake home.
 *
 * A file is copied, so that `git config --global` and the like work and concern that workspace alone. It is
 * copied again once the user has changed it, and removed once they have removed it. What no box may change,
 * and a large file, gets a link to the fake home, which every box sees read-only. */
#pragma once

#include "launcher/paths/run_paths.h"

/* Follows no link on either side: other runs may be using the home. */
MUST_CHECK bool user_files_update(const struct run_paths *paths, struct error *error);
