/* The proof as it is shown in a terminal. */
#pragma once

#include <stdio.h>

#include "lib/report/report.h"

/* Prints the checks from `first` on, which are one group. */
void transcript_print_checks(FILE *out, const struct checks *checks, size_t first);
/* Prints the hosts that were allowed, refused and trapped, and the verdict. */
void transcript_print_end(FILE *out, const struct report *report);
