/* Open addressing with linear probing. A slot carries its key's hash, so that growing, and a search that
 * misses, touch no entry. The entries share one allocation. */
#include "lib/base/table.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/base/siphash.h"

struct entry {
    void *value;
    size_t key_size;
    char key[];
};

struct table_slot {
    uint32_t hash;
    uint32_t place; /* of the entry among the words, from 1; 0 where the slot is free */
};

static uint32_t hash_of(struct cursor key)
{
    static uint64_t secret[2];

    if (!secret[0])
        random_bytes(secret, sizeof secret);
    return (uint32_t)siphash(secret, key);
}

static size_t wrap(const struct table *table, size_t position)
{
    return position & (table->slot_count - 1);
}

static size_t words_for(size_t key_size)
{
    return (sizeof(struct entry) + key_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static struct entry *entry_of(const struct table *table, const struct table_slot *slot)
{
    return (struct entry *)&table->words[slot->place - 1];
}

static bool has_key(const struct entry *entry, struct cursor key)
{
    return entry->key_size == key.size && (!key.size || memcmp(entry->key, key.data, key.size) == 0);
}

/* The key's slot, or the free one where it belongs. */
static struct table_slot *find(const struct table *table, struct cursor key, uint32_t hash)
{
    for (size_t at = wrap(table, hash);; at = wrap(table, at + 1)) {
        struct table_slot *slot = &table->slots[at];

        if (!slot->place || (slot->hash == hash && has_key(entry_of(table, slot), key)))
            return slot;
    }
}

static void add_slots(struct table *table)
{
    struct table old = *table;

    table->slot_count = old.slot_count ? 2 * old.slot_count : 16;
    table->slots = allocate(table->slot_count * sizeof *table->slots);
    for (size_t i = 0; i < old.slot_count; i++) {
        if (!old.slots[i].place)
            continue;

        size_t at = wrap(table, old.slots[i].hash);
        while (table->slots[at].place)
            at = wrap(table, at + 1);
        table->slots[at] = old.slots[i];
    }
    free(old.slots);
}

static void add_entry(struct table *table, struct table_slot *slot, struct cursor key, void *value)
{
    size_t start = table->used_words;

    table->used_words += words_for(key.size);
    if (table->used_words > UINT32_MAX)
        abort(); /* 32 GB of keys */
    if (table->used_words > table->word_room) {
        table->word_room = 2 * table->used_words;
        table->words = reallocate(table->words, table->word_room * sizeof *table->words);
    }
    slot->place = (uint32_t)start + 1;
    *entry_of(table, slot) = (struct entry){value, key.size};
    if (key.size)
        memcpy(entry_of(table, slot)->key, key.data, key.size);
}

void *table_get(const struct table *table, struct cursor key)
{
    const struct table_slot *slot = table->count ? find(table, key, hash_of(key)) : NULL;

    return slot && slot->place ? entry_of(table, slot)->value : NULL;
}

void **table_place(struct table *table, struct cursor key)
{
    uint32_t hash = hash_of(key);

    if (table->count >= table->slot_count / 4 * 3)
        add_slots(table);

    struct table_slot *slot = find(table, key, hash);
    if (!slot->place) {
        slot->hash = hash;
        add_entry(table, slot, key, NULL);
        table->count++;
    }
    return &entry_of(table, slot)->value;
}

void *table_put(struct table *table, struct cursor key, void *value)
{
    void **place = table_place(table, key), *replaced = *place;

    *place = value;
    return replaced;
}

/* Moves up each later slot that a search would otherwise no longer reach. */
static void close_gap(struct table *table, size_t gap)
{
    for (size_t at = wrap(table, gap + 1); table->slots[at].place; at = wrap(table, at + 1)) {
        if (wrap(table, at - table->slots[at].hash) >= wrap(table, at - gap)) {
            table->slots[gap] = table->slots[at];
            gap = at;
        }
    }
    table->slots[gap].place = 0;
}

static void drop_dead_words(struct table *table)
{
    struct table old = *table;

    table->words = NULL;
    table->used_words = table->dead_words = table->word_room = 0;
    for (struct table_slot *slot = table->slots; slot < table->slots + table->slot_count; slot++) {
        const struct entry *entry = slot->place ? entry_of(&old, slot) : NULL;

        if (entry)
            add_entry(table, slot, (struct cursor){entry->key, entry->key_size}, entry->value);
    }
    free(old.words);
}

void *table_remove(struct table *table, struct cursor key)
{
    struct table_slot *slot = table->count ? find(table, key, hash_of(key)) : NULL;

    if (!slot || !slot->place)
        return NULL;

    void *value = entry_of(table, slot)->value;
    close_gap(table, slot - table->slots);
    table->count--;
    table->dead_words += words_for(key.size);
    if (table->dead_words > table->used_words / 2 + table->slot_count)
        drop_dead_words(table);
    return value;
}

void **table_values(const struct table *table)
{
    void **values = allocate(table->count * sizeof *values);
    size_t count = 0;

    for (size_t i = 0; i < table->slot_count; i++)
        if (table->slots[i].place)
            values[count++] = entry_of(table, &table->slots[i])->value;
    return values;
}

void table_free(struct table *table, void (*release)(void *value))
{
    for (size_t i = 0; release && i < table->slot_count; i++)
        if (table->slots[i].place)
            release(entry_of(table, &table->slots[i])->value);
    free(table->slots);
    free(table->words);
    *table = (struct table){0};
}
