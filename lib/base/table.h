/* A hash table from bytes to pointers. The zero value is empty and ready.
 * Its hash has a random key, since the box chooses many of the keys. */
#pragma once

#include "lib/base/cursor.h"

struct table {
    struct table_slot *slots;
    size_t slot_count;
    size_t count;
    uint64_t *words; /* the entries, one after another */
    size_t used_words, dead_words, word_room;
};

/* NULL if absent. */
void *table_get(const struct table *table, struct cursor key);
/* Copies the key. Returns the value that it replaces, or NULL. */
void *table_put(struct table *table, struct cursor key, void *value);
/* Where the key's value is kept, until the table next changes. An absent key is added, with NULL. */
void **table_place(struct table *table, struct cursor key);
/* Returns the value that it removes, or NULL. */
void *table_remove(struct table *table, struct cursor key);
/* An allocated array of all `count` values, in no order. */
void **table_values(const struct table *table);
/* Leaves the table empty. `release` may be NULL. */
void table_free(struct table *table, void (*release)(void *value));
