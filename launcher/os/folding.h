/* A Mac's disk takes more than ASCII case for the same name: "config" may be written with a ligature. */
#pragma once

#include <stdbool.h>

/* False for plain ASCII, which folding_copy() leaves as it is. */
bool folding_may_change(const char *name);
/* An allocated copy, with ASCII in place of each character that such a disk takes for it. */
char *folding_copy(const char *name);
/* Whether such a disk takes `name` for `wanted`, which is ASCII. */
bool folding_equals(const char *name, const char *wanted);
