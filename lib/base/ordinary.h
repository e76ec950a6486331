/* Tells a credential from text that could stand anywhere, and so must never be masked. */
#pragma once

#include "lib/base/cursor.h"

/* True for what is short, or is a few words and numbers: EMPTY, lm-studio, your-api-key-here, test1234. */
bool is_ordinary_text(struct cursor text);
/* word, Word or WORD, and then any digits. */
bool is_ordinary_word(struct cursor word);
/* Whether it has a word with which manuals ask for a key. */
bool is_filler_text(struct cursor text);
