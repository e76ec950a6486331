/* Many small allocations that are freed together. The zero value is empty and ready. */
#pragma once

#include "lib/base/cursor.h"

struct arena {
    struct arena_block *newest;
    size_t room; /* left in that block */
};

/* Zeroed, and aligned for pointers and 64-bit numbers. */
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* As grow_array(). */
void *arena_grow_array(struct arena *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));
/* A terminated copy. NULL for cursor_of(NULL). */
char *arena_copy(struct arena *arena, struct cursor text);
/* Leaves the arena empty. */
void arena_free(struct arena *arena);
