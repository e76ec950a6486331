/* The charts of the HTML report. They are boxes and text, so that the text keeps its size at any width. */
#pragma once

#include "lib/report/details.h"

/* The busiest of the allowed hosts. Adds nothing unless there are several. */
void picture_add_hosts(struct text *html, const struct tally *tally);
void picture_add_timeline(struct text *html, const struct timeline *timeline);
