/* Makes the private copy that an ephemeral run works on. */
#pragma once

#include "launcher/ephemeral/confined/kept_run.h"

/* Copies the trees that have no clone, by the original inventory, and takes the inventory of the whole copy.
 */
MUST_CHECK bool copy_trees(struct kept_run *run, const struct strings *uncloned, struct error *error);
/* Gives a new home what no box writes of the workspace's own, so that dsh need not compose its settings
 * again. */
MUST_CHECK bool copy_home(const char *usual, const char *home, struct error *error);
