/* The timeline in characters, for text and Markdown. */
#pragma once

#include "lib/report/details.h"

/* One line for each outcome that occurs, and one of times; each starts with `indent`. */
void sparkline_add(struct text *out, const struct timeline *timeline, const char *indent);
