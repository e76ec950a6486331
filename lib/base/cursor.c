#include "lib/base/cursor.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "lib/base/memory.h"

bool byte_is_digit(uint8_t byte)
{
    return isdigit(byte);
}

bool byte_is_not_digit(uint8_t byte)
{
    return !isdigit(byte);
}

bool byte_is_hex_digit(uint8_t byte)
{
    return isxdigit(byte);
}

bool byte_is_base64(uint8_t byte)
{
    return isalnum(byte) || byte == '+' || byte == '/' || byte == '=';
}

bool byte_is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

bool byte_is_space(uint8_t byte)
{
    return byte_is_blank(byte) || byte == '\r' || byte == '\n';
}

struct cursor cursor_of(const char *string)
{
    return (struct cursor){string, string ? strlen(string) : 0};
}

char *cursor_copy(struct cursor cursor)
{
    char *copy = allocate(cursor.size + 1);

    return cursor.size ? memcpy(copy, cursor.data, cursor.size) : copy;
}

bool cursor_is_empty(const struct cursor *cursor)
{
    return cursor->size == 0;
}

bool cursor_equals(struct cursor cursor, const char *string)
{
    return cursor_skip(&cursor, string) && cursor_is_empty(&cursor);
}

bool cursors_equal(struct cursor a, struct cursor b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

bool cursor_equals_any_case(struct cursor cursor, const char *string)
{
    return cursor.size == strlen(string) && cursor_skip_any_case(&cursor, string);
}

bool cursor_matches_any(struct cursor cursor, bool (*matches)(struct cursor, const char *),
                        const char *const *strings)
{
    while (*strings && !matches(cursor, *strings))
        strings++;
    return *strings != NULL;
}

bool cursor_is_among(struct cursor cursor, const char *const *strings)
{
    return cursor_matches_any(cursor, cursor_equals_any_case, strings);
}

bool cursor_equals_secret(struct cursor cursor, struct cursor secret)
{
    volatile int difference = 0;

    if (cursor.size != secret.size)
        return false;
    for (size_t i = 0; i < secret.size; i++)
        difference |= cursor.data[i] ^ secret.data[i];
    return difference == 0;
}

bool cursor_starts_with(struct cursor cursor, const char *prefix)
{
    return cursor_skip(&cursor, prefix);
}

bool cursor_ends_with(struct cursor cursor, const char *suffix)
{
    size_t size = strlen(suffix);
    struct cursor before;

    return cursor.size >= size && cursor_take(&cursor, cursor.size - size, &before)
        && cursor_equals(cursor, suffix);
}

bool cursor_contains(struct cursor cursor, const char *part)
{
    struct cursor before;

    return cursor_take_until(&cursor, part, &before);
}

bool cursor_contains_any_case(struct cursor cursor, const char *part)
{
    uint8_t passed;

    while (!cursor_skip_any_case(&cursor, part))
        if (!cursor_take_u8(&cursor, &passed))
            return false;
    return true;
}

bool cursor_is_all(struct cursor cursor, bool (*accepts)(uint8_t))
{
    cursor_take_while(&cursor, accepts);
    return cursor_is_empty(&cursor);
}

bool cursor_is_utf8(struct cursor cursor)
{
    uint32_t code_point;

    while (cursor_take_character(&cursor, &code_point))
        continue;
    return cursor_is_empty(&cursor);
}

struct cursor cursor_trim(struct cursor cursor)
{
    cursor_take_while(&cursor, byte_is_space);
    while (cursor.size && byte_is_space(cursor.data[cursor.size - 1]))
        cursor.size--;
    return cursor;
}

static unsigned digit_value(uint8_t byte)
{
    uint8_t lower = byte | 0x20;

    if (byte >= '0' && byte <= '9')
        return byte - '0';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

bool cursor_to_number(struct cursor cursor, unsigned base, uint64_t max, uint64_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < cursor.size; i++) {
        unsigned digit = digit_value(cursor.data[i]);

        if (digit >= base || digit > max || value > (max - digit) / base)
            return false;
        value = value * base + digit;
    }
    *number = value;
    return cursor.size > 0;
}

static bool skip_if_same(struct cursor *cursor, const char *prefix,
                         int (*compare)(const char *, const char *, size_t))
{
    /* Most tries fail at the first byte, in either case. */
    if (prefix[0] && (cursor->size == 0 || (cursor->data[0] | 0x20) != (prefix[0] | 0x20)))
        return false;

    size_t size = strlen(prefix);
    struct cursor skipped;
    return size <= cursor->size && (size == 0 || compare(cursor->data, prefix, size) == 0)
        && cursor_take(cursor, size, &skipped);
}

bool cursor_skip(struct cursor *cursor, const char *prefix)
{
    return skip_if_same(cursor, prefix, strncmp);
}

bool cursor_skip_any_case(struct cursor *cursor, const char *prefix)
{
    return skip_if_same(cursor, prefix, strncasecmp);
}

bool cursor_take(struct cursor *cursor, size_t size, struct cursor *taken)
{
    if (size > cursor->size)
        return false;
    *taken = cursor_take_at_most(cursor, size);
    return true;
}

struct cursor cursor_take_at_most(struct cursor *cursor, size_t size)
{
    struct cursor taken = {cursor->data, size < cursor->size ? size : cursor->size};

    if (taken.size)
        *cursor = (struct cursor){cursor->data + taken.size, cursor->size - taken.size};
    return taken;
}

struct cursor cursor_take_while(struct cursor *cursor, bool (*accepts)(uint8_t))
{
    size_t size = 0;

    while (size < cursor->size && accepts(cursor->data[size]))
        size++;
    return cursor_take_at_most(cursor, size);
}

bool cursor_take_until(struct cursor *cursor, const char *delimiter, struct cursor *taken)
{
    const char *found =
        cursor->size ? memmem(cursor->data, cursor->size, delimiter, strlen(delimiter)) : NULL;

    return found && cursor_take(cursor, found - cursor->data, taken) && cursor_skip(cursor, delimiter);
}

bool cursor_take_item(struct cursor *cursor, char separator, struct cursor *item)
{
    if (cursor_is_empty(cursor))
        return false;

    const char *found = memchr(cursor->data, separator, cursor->size);
    *item = cursor_take_at_most(cursor, found ? (size_t)(found - cursor->data) : cursor->size);
    cursor_take_at_most(cursor, 1);
    return true;
}

/* RFC 3629 section 3: no overlong form, no surrogate, nothing past U+10FFFF. */
bool cursor_take_character(struct cursor *cursor, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    struct cursor rest = *cursor;
    uint8_t byte;

    if (!cursor_take_u8(&rest, &byte) || (byte & 0xc0) == 0x80 || byte > 0xf4)
        return false;

    unsigned following = (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    uint32_t value = byte & (0x7f >> following);
    for (unsigned i = 0; i < following; i++) {
        if (!cursor_take_u8(&rest, &byte) || (byte & 0xc0) != 0x80)
            return false;
        value = value << 6 | (byte & 0x3f);
    }
    if (value < smallest[following] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return false;
    *code_point = value;
    *cursor = rest;
    return true;
}

bool cursor_take_number(struct cursor *cursor, size_t width, uint64_t *number)
{
    struct cursor bytes;

    *number = 0;
    if (!cursor_take(cursor, width, &bytes))
        return false;
    for (size_t i = 0; i < bytes.size; i++)
        *number = *number << 8 | (uint8_t)bytes.data[i];
    return true;
}

bool cursor_take_u8(struct cursor *cursor, uint8_t *number)
{
    uint64_t wide;
    bool taken = cursor_take_number(cursor, 1, &wide);

    *number = wide;
    return taken;
}

bool cursor_take_u16(struct cursor *cursor, uint16_t *number)
{
    uint64_t wide;
    bool taken = cursor_take_number(cursor, 2, &wide);

    *number = wide;
    return taken;
}

bool cursor_take_vector(struct cursor *cursor, size_t length_width, struct cursor *content)
{
    struct cursor rest = *cursor;
    uint64_t size;

    if (!cursor_take_number(&rest, length_width, &size) || !cursor_take(&rest, size, content))
        return false;
    *cursor = rest;
    return true;
}
