/* The few lines that end a run. */
#pragma once

#include "lib/log/tally.h"

/* Adds the hosts allowed, refused and trapped, how to allow a refused one, and where the log is: whole lines,
 * safe for a terminal, to follow "PROGRAM: ". It reads the run from `path`, and names `shown_path` if that is
 * not NULL. `project`, or NULL, goes into the command that it suggests. */
MUST_CHECK bool summary_add(struct text *text, const char *path, const char *shown_path, const char *project,
                            struct error *error);
/* The same for a tally that is finished. */
void summary_add_tally(struct text *text, const struct tally *tally, const char *shown_path,
                       const char *project);
