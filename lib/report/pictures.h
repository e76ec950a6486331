/* The two pictures of the HTML report, as inline SVG. assets/report.css colours them. */
#pragma once

#include "lib/report/details.h"

/* Where traffic went: from the box, through the proxy or no further, to the busiest hosts. */
void picture_add_flow(struct text *svg, const struct tally *tally);
void picture_add_timeline(struct text *svg, const struct timeline *timeline);
