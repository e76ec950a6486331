#include "lib/log/flood.h"

#include <string.h>

#include "lib/base/memory.h"

enum { FIRST_GAP_MS = 1000, LONGEST_GAP_MS = 60 * 60 * 1000 };

struct count {
    uint64_t omitted;
    size_t size;
    char subject[];
};

bool flood_spend(struct flood *flood, enum flood_kind kind, size_t size, uint64_t now_ms)
{
    struct ration *ration = &flood->rations[kind];
    uint64_t refill = (now_ms - ration->refilled_at) / FLOOD_REFILL_MS;

    ration->refilled_at += refill * FLOOD_REFILL_MS;
    ration->spent -= refill < ration->spent ? refill : ration->spent;
    if (ration->spent + size > FLOOD_RATION)
        return false;
    ration->spent += size;
    return true;
}

static struct count *add_subject(struct ration *ration, struct cursor subject)
{
    struct count *count = allocate(sizeof *count + subject.size);

    count->size = subject.size;
    memcpy(count->subject, subject.data, subject.size);
    table_put(&ration->counts, subject, count);
    return count;
}

bool flood_count(struct flood *flood, enum flood_kind kind, struct cursor subject, struct cursor others,
                 bool spares_first)
{
    struct ration *ration = &flood->rations[kind];
    struct count *count = table_get(&ration->counts, subject);

    if (!count && ration->counts.count < FLOOD_SUBJECT_LIMIT) {
        count = add_subject(ration, subject);
        if (spares_first)
            return false;
    }
    if (!count && !(count = table_get(&ration->counts, others)))
        count = add_subject(ration, others);
    count->omitted++;
    flood->has_counts = true;
    return true;
}

bool flood_report_is_due(struct flood *flood, uint64_t now_ms)
{
    if (!flood->has_counts || now_ms < flood->report_at)
        return false;

    uint64_t gap = flood->report_gap ? 2 * flood->report_gap : FIRST_GAP_MS;
    flood->report_gap = gap < LONGEST_GAP_MS ? gap : LONGEST_GAP_MS;
    flood->report_at = now_ms + flood->report_gap;
    return true;
}

void flood_report(struct flood *flood, bool (*write)(void *owner, struct cursor subject, uint64_t count),
                  void *owner)
{
    flood->has_counts = false;
    for (struct ration *ration = flood->rations; ration < flood->rations + FLOOD_KINDS; ration++) {
        void **counts = table_values(&ration->counts);

        for (size_t i = 0; i < ration->counts.count; i++) {
            struct count *count = counts[i];

            if (count->omitted && write(owner, (struct cursor){count->subject, count->size}, count->omitted))
                count->omitted = 0;
            flood->has_counts |= count->omitted > 0;
        }
        free(counts);
    }
}

void flood_free(struct flood *flood)
{
    for (size_t i = 0; i < FLOOD_KINDS; i++)
        table_free(&flood->rations[i].counts, free);
}
