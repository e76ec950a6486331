/* Sizes, times and counts, as people write them. */
#pragma once

#include "lib/base/text.h"

enum quantity {
    QUANTITY_SIZE,  /* bytes; 1K is 1024 */
    QUANTITY_TIME,  /* ms */
    QUANTITY_COUNT, /* 1k is 1000 */
    QUANTITY_CORES, /* thousandths */
};

/* Refuses what could be read in two ways. The error says how to write it. */
MUST_CHECK bool quantity_parse(enum quantity kind, struct cursor written, uint64_t *value,
                               struct error *error);
/* In a form that quantity_parse() takes. A size is rounded. */
void quantity_add(struct text *text, enum quantity kind, uint64_t value);
