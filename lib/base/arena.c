#include "lib/base/arena.h"

#include <string.h>

#include "lib/base/memory.h"

/* ASan is told where each piece ends, so that it finds an overrun as it would after malloc(). */
#ifdef AIRLOCK_SANITIZE
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
enum { GAP = 0 };
#endif

enum { BLOCK_SIZE = 16 * 1024, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    _Alignas(ALIGNMENT) char bytes[];
};

static void add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = allocate(sizeof *block + size);

    block->older = arena->newest;
    block->size = size;
    ASAN_POISON_MEMORY_REGION(block->bytes, size);
    *arena = (struct arena){block, size};
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size_t taken = (size + GAP + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    if (!arena->newest || taken > arena->room)
        add_block(arena, taken > BLOCK_SIZE ? taken : BLOCK_SIZE);

    char *piece = &arena->newest->bytes[arena->newest->size - arena->room];
    arena->room -= taken;
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
    return piece;
}

void *arena_grow_array(struct arena *arena, void *items, size_t count, size_t item_size)
{
    if (!grown_count(count))
        return items;

    void *grown = arena_allocate(arena, grown_count(count) * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

char *arena_copy(struct arena *arena, struct cursor text)
{
    return text.data ? memcpy(arena_allocate(arena, text.size + 1), text.data, text.size) : NULL;
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->newest, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
