/* What a report shows beside the tally. Each list has a limit, so memory does not grow with the records. */
#pragma once

#include "lib/log/log_file.h"
#include "lib/log/tally.h"

enum { DETAIL_LIMIT = 1000, TIMELINE_LIMIT = 72, NAMES_IN_AN_EXAMPLE = 256 };

/* Records that are alike: the first of them, and how many. */
struct example {
    char *line;
    struct record record;
    const struct log_file *file;
    uint64_t count;
    /* Of trapped requests, over all of them. A list that has met its limit ends with "…". */
    uint64_t total_bytes, largest_bytes;
    struct strings fields, headers;
};

/* In the order of their first records. */
struct examples {
    struct example **items;
    size_t count;
    uint64_t left_out; /* records past the limit */
    struct table by_key;
};

/* Attempts by outcome, in steps of a round length. */
struct timeline {
    int64_t start, step; /* in seconds */
    size_t count;
    uint64_t attempts[TIMELINE_LIMIT][OUTCOMES];
};

/* The zero value is ready, but has no timeline. */
struct details {
    struct examples models, secrets, changes;
    struct examples deepseek, trapped; /* requests, by path; `trapped` has those of the user's own traps */
    struct examples granted, refused;  /* permissions; apart, so that a flood of refusals hides no grant */
    struct timeline timeline;
    struct text key, last_rules;
    const struct log_file *last_file;
    char last_time[sizeof "2027-01-01T09:30:00"];
    size_t last_step;
};

void details_set_period(struct details *details, int64_t first, int64_t last);
/* For a tally's `on_count`, with the details as its owner. */
void details_count(void *owner, const struct record *record, const struct tally_row *row, int64_t count);
void details_add(struct details *details, const struct log_file *file, const struct record *record);
void details_free(struct details *details);

/* As in the figures, what ignored the proxy is among the refused. */
uint64_t timeline_drawn(const struct timeline *timeline, size_t step, enum outcome outcome);
/* The most attempts in one step, lookups aside. */
uint64_t timeline_peak(const struct timeline *timeline);
/* When a step starts, as a record's time. Returns `text`. */
const char *timeline_time(const struct timeline *timeline, size_t step, char text[RECORD_TIME_SIZE]);
