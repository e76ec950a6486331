/* The newest log records, kept in bounded memory for pages that open late. The zero value is empty. */
#pragma once

#include "lib/base/text.h"

/* Some 150,000 records of the usual size. */
enum { HISTORY_PAGE_SIZE = 512 * 1024, HISTORY_PAGE_LIMIT = 48 };

/* A position counts the bytes kept before a record, since the start. */
struct history {
    struct history_page {
        uint64_t position;
        struct text records; /* each followed by a comma */
    } pages[HISTORY_PAGE_LIMIT];
    size_t newest; /* counts on past the limit */
    uint64_t end;
};

/* Keeps a line of the log, without its hash. The oldest page makes room. */
void history_add(struct history *history, struct cursor line);
/* Up to a page of records with commas between them, from `*position` on, or from the oldest that is left.
 * Moves `*position` past them, and sets `*has_gap` if some before them are gone. */
struct cursor history_read(const struct history *history, uint64_t *position, bool *has_gap);
void history_free(struct history *history);
