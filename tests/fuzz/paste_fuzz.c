/* Whatever is pasted, what would be written to the file is one canonical rule. */
#include <stdlib.h>
#include <string.h>

#include "lib/policy/edit.h"
#include "lib/policy/pattern.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct edit edit = {EDIT_ALLOW};
    char text[PATTERN_TEXT_SIZE];
    struct pattern pattern;

    if (edit_add_pasted(&edit, (struct cursor){(const char *)data, size}, NULL)
        && (!pattern_parse(cursor_of(edit.items[0].name), &pattern, NULL)
            || strcmp(pattern_format(&pattern, text), edit.items[0].name) != 0))
        abort();
    edit_free(&edit);
    return 0;
}
