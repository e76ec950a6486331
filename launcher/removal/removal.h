/* Deleting a tree that a box has written. */
#pragma once

#include <stdbool.h>

/* Has a helper that can write nothing else remove all that it can of a folder. Follows no link. Returns
 * whether nothing is left under that name. */
bool path_remove_tree(const char *path);
