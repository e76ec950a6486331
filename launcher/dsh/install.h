/* The dsh that is installed, and the Node that runs it. Nothing here starts either. */
#pragma once

#include "launcher/paths/boundary.h"

struct install {
    char *node;
    char *modules; /* the node_modules folder that holds dsh, with no link in its path */
    char *script;  /* dsh's entry point */
    char *version;
};

/* Node is $DSH_AIRLOCK_NODE, else the one that the installer chose, else the first on PATH.
 * Free the install whatever the result. */
MUST_CHECK bool install_find(struct install *install, const struct boundary *boundary, struct error *error);
/* Fills all but `node`. */
MUST_CHECK bool install_find_dsh(struct install *install, const char *root, struct error *error);
/* Only `node`, allocated. */
char *install_find_node(const struct boundary *boundary, struct error *error);
void install_free(struct install *install);
