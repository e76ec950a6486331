#include "proxy/cli/allowlist.h"

#include "lib/base/text.h"

struct policy_source allowlist_source(const struct arguments *arguments, const struct places *places)
{
    const char *named = arguments_get(arguments, "--allowlist");

    return (struct policy_source){.path = named ? named : places->allowlist,
                                  .may_be_missing = !named,
                                  .binds_presets = true,
                                  .skips_network = true};
}

bool allowlist_edit(struct edit *edit, const char *path, struct error *error)
{
    struct text notes = {0};

    if (!edit_apply(edit, path, error))
        return false;
    for (size_t i = 0; i < edit->notes.count; i++) {
        text_add_printable(&notes, cursor_of(edit->notes.items[i]));
        text_add(&notes, "\n");
    }
    fputs(text_string(&notes), stdout);
    text_free(&notes);
    return true;
}
