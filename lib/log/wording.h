/* How sizes, counts, hosts and records read to a person. Nothing here escapes what it is given. */
#pragma once

#include "lib/log/tally.h"

/* "512 B", "1.4 MB" */
void wording_add_size(struct text *text, uint64_t bytes);
/* "12 ms", "3.4 s", "5 min" */
void wording_add_duration(struct text *text, uint64_t ms);
/* "12,345" */
void wording_add_number(struct text *text, uint64_t number);
/* "1 host", "2 hosts" */
void wording_add_count(struct text *text, uint64_t count, const char *noun);
/* HOST, with :PORT unless it is 443 or 0. */
void wording_add_target(struct text *text, struct cursor host, uint64_t port);
/* The same for a row, or "(other hosts)". */
void wording_add_host(struct text *text, const struct tally_row *row);
/* "a, b, c" */
void wording_add_list(struct text *text, const struct strings *items);
/* "2027-01-01 09:30:00", from a record's time. */
void wording_add_time(struct text *text, struct cursor time);
/* "granted once", "refused: no answer in time", from the `answer` about a permission. */
void wording_add_answer(struct text *text, struct cursor answer);
/* "2 requests to HOST asked for a DeepSeek model, and may have been passed on to DeepSeek" */
void wording_add_deepseek_doubt(struct text *text, const struct tally *tally);

/* The heading of a table of records, and one row, which is safe for a terminal. Each ends with a newline. */
void wording_add_heading(struct text *text);
void wording_add_row(struct text *text, const struct record *record);
