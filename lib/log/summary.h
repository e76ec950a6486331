/* The few lines that end a run. */
#pragma once

#include "lib/log/tally.h"

/* Adds the hosts allowed, refused and trapped, what cures the refusals, and where the log is: whole lines,
 * safe for a terminal, to follow "PROGRAM: ". It reads the run from `path`, and names `shown_path` if that is
 * not NULL. `unwritten` is NULL, or as for tally_set_unwritten(). */
MUST_CHECK bool summary_add(struct text *text, const char *path, const char *unwritten,
                            const char *shown_path, struct error *error);
/* The same for a tally that is finished. */
void summary_add_tally(struct text *text, const struct tally *tally, const char *shown_path);
/* Adds one more line in the same form, and frees `content`. */
void summary_add_line(struct text *text, const char *label, struct text *content);
