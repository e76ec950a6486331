/* Rations the room that refusals take in the log. Past its ration a record is counted instead of written.
 * Each kind has its own, so that a flood of one cannot hide another. */
#pragma once

#include "lib/base/table.h"

enum flood_kind { FLOOD_DENIED, FLOOD_TRAPPED, FLOOD_LOOKUPS, FLOOD_DIRECT, FLOOD_PERMISSIONS, FLOOD_KINDS };

enum {
    FLOOD_RATION = 16 << 20,   /* bytes, at the start */
    FLOOD_REFILL_MS = 20,      /* for each further byte: 4 MB a day */
    FLOOD_SUBJECT_LIMIT = 256, /* counted by name, for each kind; the rest are counted together */
};

/* The zero value is ready. */
struct flood {
    struct ration {
        uint64_t spent, refilled_at;
        struct table counts; /* by subject */
    } rations[FLOOD_KINDS];
    bool has_counts; /* that are not yet reported */
    uint64_t report_at, report_gap;
};

/* Takes `size` bytes from the ration, if it has them. */
bool flood_spend(struct flood *flood, enum flood_kind kind, size_t size, uint64_t now_ms);
/* Counts a record under `subject`, or under `others` once there are too many subjects. With `spares_first`,
 * returns false instead for the first of each subject, which should be written in full. */
bool flood_count(struct flood *flood, enum flood_kind kind, struct cursor subject, struct cursor others,
                 bool spares_first);

/* True at once when a flood starts, and then at gaps that double up to an hour. */
bool flood_report_is_due(struct flood *flood, uint64_t now_ms);
/* Passes on each count, and starts it again from zero where `write` succeeds. */
void flood_report(struct flood *flood, bool (*write)(void *owner, struct cursor subject, uint64_t count),
                  void *owner);
void flood_free(struct flood *flood);
