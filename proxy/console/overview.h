/* What the console says of the whole run, however many records a page has missed: the totals, the hosts that
 * a rule would let through, and what was trapped. It counts with the tally and details of the reports. */
#pragma once

#include "lib/report/details.h"
#include "proxy/session/server_state.h"

/* Of each list. */
enum { OVERVIEW_ITEM_LIMIT = 200 };

/* The zero value is ready. */
struct overview {
    struct tally tally;
    struct details details;
    struct record record;
};

/* Takes a line of the log. */
void overview_add(struct overview *overview, struct cursor line);
/* Adds "totals" and "unnamed_refused". Open connections have carried `sent` and `received` so far. */
void overview_add_totals(struct overview *overview, struct log *log, uint64_t sent, uint64_t received,
                         struct text *json);
/* After that, adds "refused" and "trapped", and how many more there are of each. */
void overview_add_lists(const struct overview *overview, const struct server *server, struct text *json);
void overview_free(struct overview *overview);
