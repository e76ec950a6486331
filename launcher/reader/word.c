#include "launcher/reader/word.h"

#include <string.h>

#include "launcher/reader/step.h"
#include "lib/base/text.h"

static void add_literal(struct text *text, struct cursor rest, bool is_quoted)
{
    for (struct cursor byte; cursor_take(&rest, 1, &byte);) {
        if (cursor_equals(byte, "\\") && rest.size && (!is_quoted || strchr("$`\"\\", rest.data[0])))
            cursor_take(&rest, 1, &byte);
        else if (!is_quoted && strchr("*?[{", byte.data[0]))
            byte = cursor_of(UNKNOWN);
        text_add_bytes(text, byte);
    }
}

static const char *expansion_of(const cJSON *part, const char *home)
{
    struct cursor name = cursor_of(json_string(json_member(part, "Param"), "Value"));

    /* Whatever the temp folder's name, it lies outside every rule. */
    return cursor_equals(name, "HOME")  ? home
        : cursor_equals(name, "PWD")    ? "."
        : cursor_equals(name, "TMPDIR") ? "/tmp"
                                        : UNKNOWN;
}

static void add_parts(struct text *text, const cJSON *word, const char *home, bool is_quoted)
{
    const cJSON *part;

    cJSON_ArrayForEach (part, json_member(word, "Parts")) {
        struct cursor type = cursor_of(json_string(part, "Type")),
                      value = cursor_of(json_string(part, "Value"));

        if (cursor_equals(type, "Lit")) {
            if (!is_quoted && !text->size && (cursor_equals(value, "~") || cursor_starts_with(value, "~/"))) {
                text_add(text, home);
                cursor_skip(&value, "~");
            }
            add_literal(text, value, is_quoted);
        } else if (cursor_equals(type, "SglQuoted")) {
            text_add_bytes(text, value);
        } else if (cursor_equals(type, "DblQuoted")) {
            add_parts(text, part, home, true);
        } else {
            text_add(text, expansion_of(part, home));
        }
    }
}

char *word_from_tree(const cJSON *word, const char *home)
{
    struct text text = {0};

    add_parts(&text, word, home, false);
    text_add(&text, "");
    return text_release(&text);
}
