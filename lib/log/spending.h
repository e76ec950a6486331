/* The part of a tally that sums up `usage` and `limit` records. */
#pragma once

#include "lib/log/record.h"

/* Models past the first number share a last row, with no names. */
enum { SPENDING_MODEL_LIMIT = 256, SPENDING_HIT_LIMIT = 16 };

/* The strings may be hostile, and are never NULL. */
struct model_spending {
    char *host, *model;
    uint64_t calls, input, cached, output;
    uint64_t unreported; /* of the calls: the host gave no count */
    uint64_t estimated;  /* tokens that it did not report */
};

struct limit_hit {
    char *text;
    uint64_t count;
};

/* The zero value is empty and ready. Both lists are in the order of the log. */
struct spending {
    struct model_spending *models;
    size_t model_count;
    struct limit_hit hits[SPENDING_HIT_LIMIT]; /* once it is full, the last is the latest */
    size_t hit_count;
};

void spending_add_usage(struct spending *spending, const struct record *record);
void spending_add_hit(struct spending *spending, const struct record *record);
/* Its text, and how often if that is more than once. */
void limit_hit_add(struct text *text, const struct limit_hit *hit);
/* Each adds a list, for the console and the report. */
void spending_add_models_json(const struct spending *spending, struct text *json);
void spending_add_hits_json(const struct spending *spending, struct text *json);
void spending_free(struct spending *spending);
