#include "lib/base/text.h"

#include <stdio.h>
#include <string.h>

#include <mbedtls/base64.h>

#include "lib/base/memory.h"

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

struct cursor text_cursor(const struct text *text)
{
    return (struct cursor){text_string(text), text->size};
}

char *text_release(struct text *text)
{
    char *string = text->data ? text->data : copy_string("");

    *text = (struct text){0};
    return string;
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

void text_wipe(struct text *text)
{
    wipe(text->data, text->capacity);
    text_free(text);
}

char *text_reserve(struct text *text, size_t size)
{
    size_t needed = text->size + size + 1;

    if (!text->data || needed > text->capacity) {
        size_t doubled = text->capacity ? 2 * text->capacity : 64;

        text->capacity = needed > doubled ? needed : doubled;
        text->data = reallocate(text->data, text->capacity);
        text->data[text->size] = '\0';
    }
    return text->data + text->size;
}

void text_resize(struct text *text, size_t size)
{
    text->size = size;
    if (text->data)
        text->data[size] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, cursor_of(string));
}

void text_add_bytes(struct text *text, struct cursor bytes)
{
    if (bytes.size) {
        memcpy(text_reserve(text, bytes.size), bytes.data, bytes.size);
        text_resize(text, text->size + bytes.size);
    }
}

void text_add_number(struct text *text, uint64_t number)
{
    char digits[20];
    size_t first = sizeof digits;

    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    text_add_bytes(text, (struct cursor){digits + first, sizeof digits - first});
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list list;

    va_start(list, format);
    text_vprintf(text, format, list);
    va_end(list);
}

void text_vprintf(struct text *text, const char *format, va_list list)
{
    va_list again;

    va_copy(again, list);
    int size = vsnprintf(NULL, 0, format, list);
    if (size > 0) {
        vsnprintf(text_reserve(text, size), (size_t)size + 1, format, again);
        text->size += size;
    }
    va_end(again);
}

/* Takes one character, or else one byte as code point 0. Returns the bytes. */
static struct cursor take_character_or_byte(struct cursor *bytes, uint32_t *code_point)
{
    struct cursor rest = *bytes;

    *code_point = 0;
    return cursor_take_at_most(bytes, cursor_take_character(&rest, code_point) ? bytes->size - rest.size : 1);
}

static bool is_printable(uint32_t code)
{
    bool is_control = code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0xfffe || code == 0xffff;
    bool moves_text = code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e)
        || (code >= 0x2066 && code <= 0x2069);

    return !is_control && !moves_text;
}

static void add_printable(struct text *text, struct cursor bytes, bool keeps_layout)
{
    while (bytes.size) {
        uint32_t code;
        struct cursor character = take_character_or_byte(&bytes, &code);
        uint8_t byte;

        if (is_printable(code) || (keeps_layout && (code == '\n' || code == '\t')))
            text_add_bytes(text, character);
        else
            while (cursor_take_u8(&character, &byte))
                text_printf(text, "\\x%02x", byte);
    }
}

void text_add_printable(struct text *text, struct cursor bytes)
{
    add_printable(text, bytes, false);
}

void text_add_printable_lines(struct text *text, struct cursor bytes)
{
    add_printable(text, bytes, true);
}

static bool is_plain_json(uint8_t byte)
{
    return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
}

void text_add_json(struct text *text, struct cursor bytes)
{
    text_add(text, "\"");
    text_add_bytes(text, cursor_take_while(&bytes, is_plain_json));
    while (bytes.size) {
        uint32_t code;
        struct cursor character = take_character_or_byte(&bytes, &code);

        if (code == '"' || code == '\\')
            text_printf(text, "\\%c", (char)code);
        else if (is_printable(code))
            text_add_bytes(text, character);
        else
            text_printf(text, "\\u%04x", code ? code : 0xfffd);
        text_add_bytes(text, cursor_take_while(&bytes, is_plain_json));
    }
    text_add(text, "\"");
}

void text_add_markup(struct text *text, struct cursor bytes)
{
    while (bytes.size) {
        uint32_t code;
        struct cursor character = take_character_or_byte(&bytes, &code);

        if (code && code < 0x80 && strchr("<>&\"'\n\t", (int)code))
            text_printf(text, "&#%u;", code);
        else
            text_add_printable(text, character);
    }
}

void text_add_shell_word(struct text *text, struct cursor bytes)
{
    struct cursor part;

    text_add(text, "'");
    while (cursor_take_until(&bytes, "'", &part)) {
        text_add_bytes(text, part);
        text_add(text, "'\\''");
    }
    text_add_bytes(text, bytes);
    text_add(text, "'");
}

void text_add_hex(struct text *text, struct cursor bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *out = text_reserve(text, 2 * bytes.size);

    for (size_t i = 0; i < bytes.size; i++) {
        out[2 * i] = digits[(uint8_t)bytes.data[i] >> 4];
        out[2 * i + 1] = digits[bytes.data[i] & 15];
    }
    text_resize(text, text->size + 2 * bytes.size);
}

static bool add_converted(struct text *text, struct cursor input,
                          int (*convert)(uint8_t *, size_t, size_t *, const uint8_t *, size_t))
{
    size_t room = input.size / 3 * 4 + 8, size = 0;
    bool converted =
        convert((uint8_t *)text_reserve(text, room), room, &size, (const uint8_t *)input.data, input.size)
        == 0;

    text_resize(text, text->size + (converted ? size : 0));
    return converted;
}

void text_add_base64(struct text *text, struct cursor bytes)
{
    add_converted(text, bytes, mbedtls_base64_encode);
}

bool text_add_from_base64(struct text *text, struct cursor encoded)
{
    return add_converted(text, encoded, mbedtls_base64_decode);
}

bool text_add_from_percent(struct text *text, struct cursor encoded)
{
    struct cursor plain, digits;
    uint64_t value;

    while (cursor_take_until(&encoded, "%", &plain)) {
        if (!cursor_take(&encoded, 2, &digits) || !cursor_to_number(digits, 16, 255, &value))
            return false;
        text_add_bytes(text, plain);
        text_add_bytes(text, (struct cursor){&(char){(char)value}, 1});
    }
    text_add_bytes(text, encoded);
    return true;
}
