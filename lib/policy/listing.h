/* The rules of a policy as a person reviews them: where each comes from, and what is amiss with it. */
#pragma once

#include "lib/base/text.h"
#include "lib/policy/policy.h"

/* A table with a header. Safe for a terminal. */
void listing_add_table(const struct policy *policy, struct text *table);

/* An array, in the order of decision. Each element has "verdict", "rule", "origin" (built-in, preset, file or
 * run), "source" (a path or a preset's name), and where they apply "line", "private", "to", "key", "methods",
 * "paths", and the sentences "never_applies" and "risk". */
void listing_add_json(const struct policy *policy, struct text *json);
