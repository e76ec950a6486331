/* The part of NSPredicate's language that filters of the log use: FIELD == "text", or CONTAINS, BEGINSWITH or
 * ENDSWITH; or processID == 0; joined by AND and OR, with parentheses. */
#pragma once

#include "lib/base/json.h"

/* False for any other syntax, whatever the event, which may be NULL. */
bool predicate_test(const char *predicate, const cJSON *event, bool *matches);
