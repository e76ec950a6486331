/* Streams the records of a run: those of one file, then of each file that it continues in. It does not check
 * the chain; lib/log/series.h does. */
#pragma once

#include "lib/log/record.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader_hooks {
    /* The record lasts for the call. */
    void (*on_record)(void *owner, const struct record *record);
    /* At the end of a file that is not sealed. Returns whether to look for more; NULL is no. */
    bool (*on_pause)(void *owner);
};

/* Fails, with FILE:LINE, at a line that is no record; an unfinished last line is passed over. */
MUST_CHECK bool reader_read(const char *path, const struct reader_hooks *hooks, void *owner,
                            struct error *error);

/* Parses a line as record_parse() does, past a byte order mark that an editor may have added. */
bool reader_parse_line(struct record *record, struct cursor line);
/* Fails for a `start` record of a format that is newer than this program. */
MUST_CHECK bool reader_knows_format(const char *path, const struct record *record, struct error *error);
/* The allocated path of the file that a `stop` record names, beside `path`; or NULL. */
char *reader_next_path(const char *path, const struct record *record);
