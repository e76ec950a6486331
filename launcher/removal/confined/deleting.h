/* The walk behind path_remove_tree(). A process of the box may still be alive to swap a folder for a link, so
 * no path is trusted. */
#pragma once

/* Removes a folder and all that it can of what is in it. Outside a helper, only for one that no box writes.
 */
void delete_tree(const char *path);
