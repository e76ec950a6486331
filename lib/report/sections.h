/* The body of a report as titled tables of plain text, which each format then escapes and lays out. */
#pragma once

#include "lib/report/report.h"

enum column_kind {
    COLUMN_PROSE,
    COLUMN_CODE, /* whatever the box may have chosen is of this kind */
    COLUMN_NUMBER,
    COLUMN_STATE, /* one of our own words, which a format may colour */
    COLUMN_TIME,
    COLUMN_GROUP, /* prose that neighbouring rows share, which a format may show once, above them */
};

enum { COLUMN_LIMIT = 9 };

struct column {
    const char *name;
    enum column_kind kind;
};

enum picture { PICTURE_NONE, PICTURE_HOSTS, PICTURE_TIMELINE };

struct section {
    const char *title;
    enum picture picture; /* which each format draws in its own way, if at all */
    struct text intro;    /* explains the terms of the table */
    struct column columns[COLUMN_LIMIT];
    size_t column_count;
    struct strings cells; /* row after row; a column with nothing in it is left out */
    struct text remark;   /* to follow the table, or to stand in place of an empty one */
};

/* Passes each section to `write`, in order, with at most `row_limit` rows. */
void sections_write(struct text *out, const struct report *report, size_t row_limit,
                    void (*write)(struct text *out, const struct report *report,
                                  const struct section *section));
