#include "lib/wire/json_walk.h"

#include <ctype.h>
#include <string.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

struct walk {
    const struct json_visitor *visitor;
    struct cursor rest;
    struct text path, name;
    size_t depth, value_count;
};

/* What follows a backslash. */
static bool take_escape(struct cursor *rest, uint64_t *code)
{
    static const uint8_t meanings[UINT8_MAX + 1] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                                    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    struct cursor after = *rest, digits;
    uint8_t letter = 0;

    if (cursor_take_u8(&after, &letter) && meanings[letter])
        *code = meanings[letter];
    else if (letter != 'u' || !cursor_take(&after, 4, &digits)
             || !cursor_to_number(digits, 16, UINT16_MAX, code))
        return false;
    *rest = after;
    return true;
}

static void add_code(struct text *text, uint64_t code)
{
    const uint8_t forms[][3] = {{code},
                                {0xc0 | code >> 6, 0x80 | (code & 63)},
                                {0xe0 | code >> 12, 0x80 | (code >> 6 & 63), 0x80 | (code & 63)}};
    size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;

    text_add_bytes(text, (struct cursor){(const char *)forms[size - 1], size});
}

void json_unescape_next(struct cursor *escaped, struct text *plain)
{
    const char *backslash = memchr(escaped->data, '\\', escaped->size);
    uint64_t code;

    if (backslash != escaped->data) {
        text_add_bytes(
            plain,
            cursor_take_at_most(escaped, backslash ? (size_t)(backslash - escaped->data) : escaped->size));
    } else {
        cursor_take_at_most(escaped, 1);
        add_code(plain, take_escape(escaped, &code) ? code : '\\');
    }
}

void json_unescape(struct cursor escaped, struct text *plain)
{
    text_reserve(plain, escaped.size);
    while (escaped.size)
        json_unescape_next(&escaped, plain);
}

bool json_add_string(struct text *plain, const struct json_value *value)
{
    struct cursor text = value->text;

    if (!cursor_skip(&text, "\""))
        return false;
    json_unescape(cursor_take_at_most(&text, text.size - 1), plain);
    return true;
}

static bool is_printable(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f;
}

static bool skip_token(struct walk *walk, const char *token)
{
    cursor_take_while(&walk->rest, byte_is_space);
    return cursor_skip(&walk->rest, token);
}

/* Whether any of eight bytes is less than `limit`, which is at most 128. */
static bool has_byte_below(uint64_t word, uint8_t limit)
{
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

/* Most of a conversation's bytes pass through this loop, so it takes eight at a time. */
static size_t plain_size(struct cursor string)
{
    size_t size = 0;

    for (uint64_t word; string.size - size >= sizeof word; size += sizeof word) {
        memcpy(&word, string.data + size, sizeof word);
        if (has_byte_below(word, ' ') || has_byte_below(word ^ EACH_BYTE('"'), 1)
            || has_byte_below(word ^ EACH_BYTE('\\'), 1))
            break;
    }
    while (size < string.size && (uint8_t)string.data[size] >= ' ' && string.data[size] != '"'
           && string.data[size] != '\\')
        size++;
    return size;
}

/* From after the opening quote. */
static bool take_string(struct cursor *rest, struct cursor *content)
{
    uint8_t byte = 0;
    uint64_t code;

    *content = *rest;
    do
        cursor_take_at_most(rest, plain_size(*rest));
    while (cursor_take_u8(rest, &byte) && byte == '\\' && take_escape(rest, &code));
    content->size -= rest->size + (byte == '"');
    return byte == '"';
}

static bool skip_number(struct cursor *rest)
{
    cursor_skip(rest, "-");
    if (!cursor_skip(rest, "0") && !cursor_take_while(rest, byte_is_digit).size)
        return false;
    if (cursor_skip(rest, ".") && !cursor_take_while(rest, byte_is_digit).size)
        return false;
    if (!cursor_skip_any_case(rest, "e"))
        return true;
    if (!cursor_skip(rest, "+"))
        cursor_skip(rest, "-");
    return cursor_take_while(rest, byte_is_digit).size > 0;
}

static void extend_path(struct walk *walk, struct cursor name)
{
    text_resize(&walk->name, 0);
    json_unescape(name, &walk->name);
    name = text_cursor(&walk->name);
    if (name.size > JSON_NAME_LIMIT || !cursor_is_all(name, is_printable)) {
        text_add(&walk->path, JSON_ODD_NAME);
        return;
    }
    text_add(&walk->path, "/");
    for (uint8_t byte; cursor_take_u8(&name, &byte);)
        if (isalnum(byte))
            add_code(&walk->path, tolower(byte));
}

static bool read_value(struct walk *walk, struct json_value value, bool is_shown);

static bool read_member(struct walk *walk, const struct json_value *object, bool is_shown)
{
    size_t path_size = walk->path.size;
    struct cursor name;

    if (!skip_token(walk, "\"") || !take_string(&walk->rest, &name) || !skip_token(walk, ":"))
        return false;
    if (is_shown)
        extend_path(walk, name);

    bool is_read = read_value(walk, (struct json_value){object, .name = name},
                              is_shown && walk->visitor->enters(text_cursor(&walk->path)));
    text_resize(&walk->path, path_size);
    return is_read;
}

/* From after the opening bracket or brace. */
static bool read_items(struct walk *walk, const char *end, const struct json_value *holder, bool is_shown)
{
    if (skip_token(walk, end))
        return true;
    do
        if (!(*end == '}' ? read_member(walk, holder, is_shown) : read_value(walk, *holder, is_shown)))
            return false;
    while (skip_token(walk, ","));
    return skip_token(walk, end);
}

static bool read_value(struct walk *walk, struct json_value value, bool is_shown)
{
    struct cursor *rest = &walk->rest, content;
    bool is_read;

    if (++walk->depth > JSON_DEPTH_LIMIT || ++walk->value_count > JSON_VALUE_LIMIT)
        return false;
    cursor_take_while(rest, byte_is_space);
    value.text = *rest;
    if (cursor_skip(rest, "\""))
        is_read = take_string(rest, &content);
    else if (cursor_skip(rest, "{"))
        is_read = read_items(walk, "}", &value, is_shown);
    else if (cursor_skip(rest, "["))
        is_read = read_items(walk, "]", &value, is_shown);
    else
        is_read = cursor_skip(rest, "true") || cursor_skip(rest, "false") || cursor_skip(rest, "null")
            || skip_number(rest);
    value.text.size -= rest->size;
    value.path = text_cursor(&walk->path);
    walk->depth--;
    if (is_read && is_shown)
        walk->visitor->on_value(walk->visitor->owner, &value);
    return is_read;
}

bool json_walk(struct cursor document, const struct json_visitor *visitor)
{
    struct walk walk = {visitor, document};
    bool is_read = read_value(&walk, (struct json_value){0}, true) && cursor_is_all(walk.rest, byte_is_space);

    text_free(&walk.path);
    text_free(&walk.name);
    return is_read;
}
