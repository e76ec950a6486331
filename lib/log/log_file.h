/* One file of a log, and what its two ends say of where it belongs. */
#pragma once

#include "lib/log/verify.h"

struct log_file {
    char *path;
    const char *name; /* without its folder */
    char *label;      /* what the run was for; or NULL */
    char *first_line;
    struct record start; /* empty unless the first line is a `start` */
    char *next_path;
    char *last_time;
    struct verification verification; /* until this is set, nothing above can be trusted */
};

struct log_file *log_file_open(const char *path, struct error *error);
void log_file_free(struct log_file *file);

/* Runs are numbered for each project. */
bool log_file_shares_numbering(const struct log_file *a, const struct log_file *b);
/* By project, run and part. */
int log_file_compare(const struct log_file *a, const struct log_file *b);
/* False where its time cannot be read, so that damage does not hide a file. */
bool log_file_ends_before(const struct log_file *file, int64_t seconds);

/* "7" or "7, part 2", with its label if it has one; or else the file's name. */
void log_file_add_title(struct text *text, const struct log_file *file);
