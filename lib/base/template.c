#include "lib/base/template.h"

void template_expand(struct text *out, const char *template,
                     void (*fill)(struct text *out, struct cursor name, const void *owner), const void *owner)
{
    struct cursor rest = cursor_of(template), before, name;

    while (cursor_take_until(&rest, "{{", &before) && cursor_take_until(&rest, "}}", &name)) {
        text_add_bytes(out, before);
        fill(out, name, owner);
    }
    text_add_bytes(out, rest);
}
