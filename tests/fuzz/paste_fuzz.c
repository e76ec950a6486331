/* Whatever is pasted, alone or as a list, what would be written to the file is canonical rules. */
#include <stdlib.h>
#include <string.h>

#include "lib/policy/edit.h"
#include "lib/policy/host_list.h"
#include "lib/policy/pattern.h"

static bool paste(void *owner, struct cursor pasted, struct error *error)
{
    struct edit edit = {EDIT_ALLOW};
    char text[PATTERN_TEXT_SIZE];
    struct pattern pattern;

    if (edit_add_pasted(&edit, pasted, NULL)
        && (!pattern_parse(cursor_of(edit.items[0].name), &pattern, NULL)
            || strcmp(pattern_format(&pattern, text), edit.items[0].name) != 0))
        abort();
    edit_free(&edit);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = {(const char *)data, size};
    struct error error;

    paste(NULL, input, &error);
    BEST_EFFORT(host_list_read("list", input, paste, NULL, &error));
    return 0;
}
