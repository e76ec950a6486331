#include "lib/base/ordinary.h"

#include <ctype.h>
#include <string.h>

enum { ALWAYS_ORDINARY = 7, WORD_LIMIT = 15, PHRASE_LIMIT = 12, FILLER_LIMIT = 32 };

static bool is_upper(uint8_t byte)
{
    return isupper(byte);
}

static bool is_lower(uint8_t byte)
{
    return islower(byte);
}

static bool is_in_word(uint8_t byte)
{
    return !byte || !strchr("-_. ", byte);
}

bool is_ordinary_word(struct cursor word)
{
    if (word.size > WORD_LIMIT)
        return false;
    if (cursor_take_while(&word, is_upper).size <= 1)
        cursor_take_while(&word, is_lower);
    return cursor_is_all(word, byte_is_digit);
}

bool is_filler_text(struct cursor text)
{
    static const char *const words[] = {"your", "required", "needed", "change", "placeholder", "dummy", NULL};

    return cursor_matches_any(text, cursor_contains_any_case, words);
}

bool is_ordinary_text(struct cursor text)
{
    if (text.size <= ALWAYS_ORDINARY || is_ordinary_word(text))
        return true;
    /* A longer phrase stands nowhere by chance, unless it is from a manual. */
    if (text.size > (is_filler_text(text) ? FILLER_LIMIT : PHRASE_LIMIT))
        return false;
    while (is_ordinary_word(cursor_take_while(&text, is_in_word)))
        if (!cursor_take_at_most(&text, 1).size)
            return true;
    return false;
}
