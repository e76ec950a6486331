/* What some trees held at one moment: enough of each entry to tell later whether it has been touched. */
#pragma once

#include "launcher/os/path.h"

/* The zero value stands for a missing entry. */
struct stamp {
    uint64_t mode, inode, size;
    uint64_t modified, changed; /* in nanoseconds; no program can set the second */
};

struct stamp stamp_of(const struct stat *status);
/* A folder's times and size follow its entries, so only its mode counts. */
bool stamp_equals(const struct stamp *a, const struct stamp *b);
/* The same, but for the time that also changes when another name of the file is removed. */
bool stamp_resembles(const struct stamp *a, const struct stamp *b);

struct item {
    const char *path;
    struct stamp stamp;
};

/* The zero value is empty and ready. */
struct inventory {
    struct text records; /* as on disk: a stamp, a path and a NUL for each entry */
    struct item *items;  /* from inventory_sort() */
    size_t count;
    struct strings unseen; /* folders that lie too deep, or cannot be listed */
    char *foreign;         /* an entry of another owner, group or disk, if there is one */
};

/* Adds all that lies under PREFIX/TREE, by its path without the prefix. Under a prefix the files are ours, so
 * locked folders are opened. */
void inventory_take(struct inventory *inventory, const char *prefix, const char *tree);
/* Makes the items, in inventory_order(); after that nothing can be added. False if the records are damaged.
 */
bool inventory_sort(struct inventory *inventory);
/* As strcmp(), but all that a folder holds comes straight after it. */
int inventory_order(const char *a, const char *b);
/* In a sorted one; the zero value if it has no such path. */
struct stamp inventory_find(const struct inventory *inventory, const char *path);
void inventory_free(struct inventory *inventory);
