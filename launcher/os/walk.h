/* Lists every folder of a tree that the box can write. It enters no link, though a box that still runs can
 * swap one in: whoever acts on a path must do so through path_open_parent(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/table.h"

struct walk_entry {
    const char *name;
    const struct stat *status; /* if the visitor wants it; all zero for an entry that has gone */
    unsigned char type;        /* DT_DIR and the like */
    bool is_skipped;           /* the visitor may set it, to stay out of a folder */
};

/* Listings from one walk, which spare a later one the reading of folders that have not changed. The zero
 * value is empty. */
struct walk_memory {
    struct table listings;
};

/* A folder has another stamp once a name in it has changed. */
struct walk_stamp {
    uint64_t disk, inode;
    uint64_t changed_ns; /* 0 if the stamp cannot be relied on for that */
};

/* A large tree is listed on several threads, but the calls come one at a time. */
struct walk_visitor {
    /* Called for each folder before those in it. */
    void (*on_folder)(void *owner, const char *path, struct walk_entry *entries, size_t count);
    /* For a folder that lies too deep or cannot be listed, though it can be passed through. */
    void (*on_unseen)(void *owner, const char *path);
    void *owner;
    time_t reopens_since; /* a folder that has been locked since then is opened again; 0 for none */
    bool wants_status;
    struct walk_memory *remembers;     /* to be filled; or NULL */
    const struct walk_memory *recalls; /* or NULL */
    /* Each may be NULL, and needs `remembers`. */
    const struct table *known; /* the entries of a folder whose stamp is a key here get no status */
    struct walk_stamp *stamp;  /* set for each call of on_folder() */
};

void walk(const char *root, const struct walk_visitor *visitor);
void walk_memory_free(struct walk_memory *memory);

/* Whether this folder's kind of disk moves a folder's change time with every new name, and lets no program
 * set it. FAT and many network disks do not. In walk_linux.c and walk_macos.c. */
bool walk_trusts_times(const char *folder);
