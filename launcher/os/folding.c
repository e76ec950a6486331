#include "launcher/os/folding.h"

#include <strings.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

static const struct fold {
    uint32_t first, last;
    const char *ascii;
} folds[] = {
    /* APFS: all that Unicode's full case folding turns into ASCII. */
    {0x00df, 0x00df, "ss"},
    {0x017f, 0x017f, "s"},
    {0x1e9e, 0x1e9e, "ss"},
    {0x212a, 0x212a, "k"},
    {0xfb00, 0xfb00, "ff"},
    {0xfb01, 0xfb01, "fi"},
    {0xfb02, 0xfb02, "fl"},
    {0xfb03, 0xfb03, "ffi"},
    {0xfb04, 0xfb04, "ffl"},
    {0xfb05, 0xfb06, "st"},
    /* HFS+ ignores these. */
    {0x200c, 0x200f, ""},
    {0x202a, 0x202e, ""},
    {0x206a, 0x206f, ""},
    {0xfeff, 0xfeff, ""},
};

bool folding_may_change(const char *name)
{
    while (*name && (uint8_t)*name < 0x80)
        name++;
    return *name;
}

static const char *ascii_for(uint32_t character)
{
    for (const struct fold *fold = folds; fold < folds + COUNT_OF(folds); fold++)
        if (character >= fold->first && character <= fold->last)
            return fold->ascii;
    return NULL;
}

char *folding_copy(const char *name)
{
    struct text folded = {0};

    for (struct cursor rest = cursor_of(name); rest.size;) {
        struct cursor after = rest;
        uint32_t character;
        const char *ascii = cursor_take_character(&after, &character) ? ascii_for(character) : NULL;

        if (ascii) {
            text_add(&folded, ascii);
            rest = after;
        } else {
            text_add_bytes(&folded, cursor_take_at_most(&rest, 1));
        }
    }
    return text_release(&folded);
}

bool folding_equals(const char *name, const char *wanted)
{
    char *folded = folding_may_change(name) ? folding_copy(name) : NULL;
    bool is_same = strcasecmp(folded ? folded : name, wanted) == 0;

    free(folded);
    return is_same;
}
