#include "lib/policy/reason.h"

#include <string.h>

#include "lib/base/memory.h"

#define REASON_WORD(name, word) [REASON_##name] = (word),
static const char *const words[] = {REASONS(REASON_WORD)};

const char *reason_name(enum reason reason)
{
    return words[reason];
}

enum reason reason_named(const char *word)
{
    for (size_t i = REASON_NONE + 1; i < COUNT_OF(words); i++)
        if (strcmp(words[i], word) == 0)
            return (enum reason)i;
    return REASON_NONE;
}
