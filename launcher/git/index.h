/* The entries of git's index, versions 2 to 4 of gitformat-index(5). No I/O. */
#pragma once

#include "lib/base/text.h"

struct git_index {
    struct cursor rest;
    size_t hash_size;
    uint64_t version, left;

    /* The entry that was read last. In a split index, an empty path stands for one in the shared part. */
    struct text path;
    bool is_gitlink;
};

/* `hash_size` is that of the repository's object names. What is no index has no entries. */
struct git_index git_index_open(struct cursor content, size_t hash_size);
/* False at the end, or where the rest cannot be read. */
bool git_index_next(struct git_index *index);
void git_index_free(struct git_index *index);
