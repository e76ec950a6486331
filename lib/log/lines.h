/* Reads a file line by line, in bounded memory. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/error.h"

/* Twice the longest record that can be written. */
enum { LINE_LIMIT = 256 * 1024 };

enum line_result {
    LINE_FAILED,   /* it cannot be read */
    LINE_TOO_LONG, /* reading cannot go on; this too sets the error */
    LINE_WHOLE,
    LINE_END, /* the line is what follows the last newline; if the file grows, reading can go on */
};

struct lines;

struct lines *lines_open(const char *path, struct error *error);
/* Passes over all but the last LINE_LIMIT bytes, so the next line may lack its start. */
void lines_skip_to_tail(struct lines *lines);
/* The line, without its newline, lasts until the next call. */
enum line_result lines_next(struct lines *lines, struct cursor *line, struct error *error);
void lines_close(struct lines *lines);
