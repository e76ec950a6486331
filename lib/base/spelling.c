#include "lib/base/spelling.h"

#include <ctype.h>
#include <string.h>

/* Whether at most `edits` added, dropped, changed or swapped letters lead from one word to the other. */
static bool is_near(const char *a, const char *b, int edits)
{
    for (; *a && tolower((uint8_t)*a) == tolower((uint8_t)*b); a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    return edits > 0
        && (is_near(a + 1, b, edits - 1) || is_near(a, b + 1, edits - 1) || is_near(a + 1, b + 1, edits - 1)
            || (a[0] == b[1] && a[1] == b[0] && is_near(a + 2, b + 2, edits - 1)));
}

void spelling_advise(struct text *advice, const char *typed, const char *const *choices)
{
    for (int edits = 0; edits <= (strlen(typed) > 4 ? 2 : 1); edits++) {
        for (const char *const *choice = choices; *choice; choice++) {
            if (is_near(typed, *choice, edits)) {
                text_printf(advice, "did you mean \"%s\"?", *choice);
                return;
            }
        }
    }
    for (const char *const *choice = choices; *choice; choice++)
        text_printf(advice, "%s%s", choice == choices ? "choose from " : ", ", *choice);
}
