/* A report's charts. In HTML they are boxes and text, so that the text keeps its size at any width. */
#pragma once

#include "lib/report/details.h"

/* The busiest of the allowed hosts. Adds nothing unless there are several. */
void picture_add_hosts(struct text *html, const struct tally *tally);
void picture_add_timeline(struct text *html, const struct timeline *timeline);
/* The timeline in characters, with a line for each outcome that occurs. */
void picture_add_sparkline(struct text *out, const struct timeline *timeline, const char *indent);
