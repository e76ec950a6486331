/* Guesses what a mistyped word was meant to be. */
#pragma once

#include "lib/base/text.h"

/* Adds `did you mean "WORD"?` if one of `choices` is a slip or two away, and otherwise lists them all.
 * `choices` ends with NULL. */
void spelling_advise(struct text *advice, const char *typed, const char *const *choices);
