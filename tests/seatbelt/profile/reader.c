#include "tests/seatbelt/profile/reader.h"

#include <string.h>

#include "lib/base/text.h"

struct reader {
    struct cursor rest;
    unsigned line;
    struct arena *arena;
    struct error *error;
};

static bool is_within_line(uint8_t byte)
{
    return byte != '\n';
}

static bool is_within_word(uint8_t byte)
{
    return !byte_is_space(byte) && !strchr("()\";'", byte);
}

static void skip_gaps(struct reader *reader)
{
    for (;;) {
        cursor_take_while(&reader->rest, byte_is_blank);
        if (cursor_skip(&reader->rest, ";"))
            cursor_take_while(&reader->rest, is_within_line);
        if (!cursor_skip(&reader->rest, "\n"))
            return;
        reader->line++;
    }
}

/* After the opening quote. A backslash means nothing in a raw string, #"...". */
static bool read_string(struct reader *reader, struct form *form, bool is_raw)
{
    struct text text = {0};
    struct cursor byte;
    bool is_closed;

    while (!(is_closed = cursor_skip(&reader->rest, "\"")) && cursor_take(&reader->rest, 1, &byte)) {
        bool is_escape = !is_raw && cursor_equals(byte, "\\");

        if (is_escape && !(cursor_take(&reader->rest, 1, &byte) && strchr("\\\"", *byte.data)))
            break;
        text_add_bytes(&text, byte);
    }
    form->kind = FORM_STRING;
    form->text = arena_copy(reader->arena, cursor_of(text_string(&text)));
    text_free(&text);
    return is_closed || form_refuse(form, "a string has no end, or an unknown escape", reader->error);
}

static bool read_word(struct reader *reader, struct form *form)
{
    bool is_quoted = cursor_skip(&reader->rest, "'");
    struct cursor word = cursor_take_while(&reader->rest, is_within_word), digits = word;
    unsigned base = cursor_skip(&digits, "#x") ? 16 : 10;

    if (!word.size)
        return form_refuse(form, "syntax error", reader->error);
    form->text = arena_copy(reader->arena, word);
    form->kind = is_quoted ? FORM_QUOTED_SYMBOL : FORM_SYMBOL;
    if (cursor_to_number(digits, base, UINT32_MAX, &form->number))
        form->kind = FORM_NUMBER;
    return true;
}

static bool read_items(struct reader *reader, const struct form **link);

static bool read_form(struct reader *reader, struct form *form)
{
    *form = (struct form){.kind = FORM_LIST, .text = "", .line = reader->line};
    if (cursor_skip(&reader->rest, "("))
        return read_items(reader, &form->first)
            && (cursor_skip(&reader->rest, ")")
                || form_refuse(form, "syntax error: expecting ')'", reader->error));
    if (cursor_skip(&reader->rest, "#\""))
        return read_string(reader, form, true);
    if (cursor_skip(&reader->rest, "\""))
        return read_string(reader, form, false);
    return read_word(reader, form);
}

/* Up to a closing parenthesis or the end. */
static bool read_items(struct reader *reader, const struct form **link)
{
    for (skip_gaps(reader); reader->rest.size && !cursor_starts_with(reader->rest, ")"); skip_gaps(reader)) {
        struct form *form = arena_allocate(reader->arena, sizeof *form);

        if (!read_form(reader, form))
            return false;
        *link = form;
        link = &form->next;
    }
    return true;
}

bool forms_read(const char *source, struct arena *arena, const struct form **first, struct error *error)
{
    struct reader reader = {cursor_of(source), 1, arena, error};

    *first = NULL;
    return read_items(&reader, first)
        && (!reader.rest.size || form_refuse(&(struct form){.line = reader.line}, "unexpected ')'", error));
}

const char *form_head(const struct form *form)
{
    return form && form->first && form->first->kind == FORM_SYMBOL ? form->first->text : "";
}

bool form_is_call(const struct form *form, const char *head, size_t count)
{
    size_t found = 0;

    if (strcmp(form_head(form), head) != 0)
        return false;
    for (const struct form *item = form->first->next; item; item = item->next)
        found++;
    return found == count;
}

bool form_refuse(const struct form *form, const char *why, struct error *error)
{
    return fail(error, "%s at <input string>, line %u", why, form->line);
}

bool form_refuse_unbound(const struct form *form, struct error *error)
{
    return fail(error, "unbound variable: %s at <input string>, line %u",
                form->first ? form->first->text : form->text, form->line);
}
