#include "lib/policy/set_digest.h"

#include <string.h>

#include "lib/base/memory.h"

/* Any order will do, but with another, reports would say that the rules had changed since earlier runs. Going
 * by a scrambled rank first lets the strings be dealt into piles of one or two. Equal ranks do no harm. */
enum { RANK_BITS = 42, FETCHED_AHEAD = 8 };

struct member {
    uint64_t rank;
    const char *string;
};

static uint64_t scramble(uint64_t value)
{
    value *= 0x9e3779b97f4a7c15;
    value = (value ^ value >> 32) * 0xbf58476d1ce4e5b9;
    return value ^ value >> 32;
}

static uint64_t rank_of(struct cursor string)
{
    uint64_t value = scramble(string.size), word;

    for (struct cursor part; cursor_take(&string, sizeof word, &part); value = scramble(value ^ word))
        memcpy(&word, part.data, sizeof word);
    cursor_take_number(&string, string.size, &word);
    value = scramble(value ^ word);
    return (value << 32 | value >> 32) % (UINT64_C(1) << RANK_BITS);
}

static int compare(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : strcmp(a->string, b->string);
}

/* Of `count` piles, which share the ranks evenly and in order. */
static size_t bucket_of(const struct member *member, size_t count)
{
    return (member->rank >> (RANK_BITS - 32)) * count >> 32;
}

/* A counting sort by pile, then qsort() within each. The result is allocated. */
static struct member *sort(const struct member *members, size_t count)
{
    struct member *sorted = allocate(count * sizeof *sorted);
    uint32_t *starts = allocate((count + 1) * sizeof *starts);

    for (size_t i = 0; i < count; i++)
        starts[bucket_of(&members[i], count)]++;
    for (size_t bucket = 1; bucket <= count; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (size_t i = 0; i < count; i++)
        sorted[--starts[bucket_of(&members[i], count)]] = members[i];
    for (size_t bucket = 0; bucket < count; bucket++)
        if (starts[bucket + 1] - starts[bucket] > 1)
            qsort(&sorted[starts[bucket]], starts[bucket + 1] - starts[bucket], sizeof *sorted, compare);
    free(starts);
    return sorted;
}

void set_digest(struct cursor strings, char hex[DIGEST_HEX_SIZE])
{
    struct member *members = NULL;
    size_t count = 0;

    for (struct cursor string; cursor_take_item(&strings, '\0', &string);) {
        members = grow_array(members, count, sizeof *members);
        members[count++] = (struct member){rank_of(string), string.data};
    }

    struct member *sorted = sort(members, count);
    struct digest *digest = digest_start();
    for (size_t i = 0; i < count; i++) {
        if (i + FETCHED_AHEAD < count) /* in this order, each string would miss the cache */
            __builtin_prefetch(sorted[i + FETCHED_AHEAD].string);
        if (i == 0 || compare(&sorted[i - 1], &sorted[i]) != 0)
            digest_add(digest, (struct cursor){sorted[i].string, strlen(sorted[i].string) + 1});
    }
    digest_finish(digest, hex);
    free(sorted);
    free(members);
}
