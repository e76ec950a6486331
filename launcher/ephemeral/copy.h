/* Makes the private copy that an ephemeral run works on. */
#pragma once

#include "launcher/ephemeral/kept.h"

/* Takes the run's inventories, and copies its trees in the cheapest way that works: an overlay, a clone, or
 * file by file. With `is_full`, no overlay is tried. */
MUST_CHECK bool copy_trees(struct kept_run *run, bool is_full, struct error *error);
/* Gives a new home what no box writes of the workspace's own, so that dsh need not compose its settings
 * again. */
MUST_CHECK bool copy_home(const char *usual, const char *home, struct error *error);
