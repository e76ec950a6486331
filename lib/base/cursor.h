/* A view of bytes that someone else owns, and the only way in which our parsers read.
 * A cursor_take_* or cursor_skip call that fails leaves the cursor where it was. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const char *data;
    size_t size;
};

/* For printf's "%.*s". */
#define CURSOR_FORMAT(cursor) (int)(cursor).size, (cursor).size ? (cursor).data : ""

/* For cursor_take_while() and cursor_is_all(). A blank is a space or a tab; a space is also a line end. */
bool byte_is_digit(uint8_t byte);
bool byte_is_not_digit(uint8_t byte);
bool byte_is_hex_digit(uint8_t byte);
bool byte_is_base64(uint8_t byte);
bool byte_is_blank(uint8_t byte);
bool byte_is_space(uint8_t byte);

/* Empty for NULL. */
struct cursor cursor_of(const char *string);
/* An allocated, terminated copy. */
char *cursor_copy(struct cursor cursor);

bool cursor_is_empty(const struct cursor *cursor);
bool cursor_equals(struct cursor cursor, const char *string);
bool cursors_equal(struct cursor a, struct cursor b);
bool cursor_equals_any_case(struct cursor cursor, const char *string);
/* Whether it is in a list that ends with NULL, ignoring ASCII case. */
bool cursor_is_among(struct cursor cursor, const char *const *strings);
/* Whether `matches`, such as cursor_ends_with, holds for one of a list that ends with NULL. */
bool cursor_matches_any(struct cursor cursor, bool (*matches)(struct cursor, const char *),
                        const char *const *strings);
/* Takes a time that depends only on the sizes. */
bool cursor_equals_secret(struct cursor cursor, struct cursor secret);
bool cursor_starts_with(struct cursor cursor, const char *prefix);
bool cursor_ends_with(struct cursor cursor, const char *suffix);
bool cursor_contains(struct cursor cursor, const char *part);
bool cursor_contains_any_case(struct cursor cursor, const char *part);
bool cursor_is_all(struct cursor cursor, bool (*accepts)(uint8_t));
bool cursor_is_utf8(struct cursor cursor);
/* Without spaces, tabs and line ends on either side. */
struct cursor cursor_trim(struct cursor cursor);
/* The whole cursor as digits in base 10 or 16 (or any below), worth at most `max`. */
bool cursor_to_number(struct cursor cursor, unsigned base, uint64_t max, uint64_t *number);

bool cursor_skip(struct cursor *cursor, const char *prefix);
bool cursor_skip_any_case(struct cursor *cursor, const char *prefix);
bool cursor_take(struct cursor *cursor, size_t size, struct cursor *taken);
struct cursor cursor_take_at_most(struct cursor *cursor, size_t size);
struct cursor cursor_take_while(struct cursor *cursor, bool (*accepts)(uint8_t));
/* Takes what precedes the delimiter, and skips that too. Fails if there is none. */
bool cursor_take_until(struct cursor *cursor, const char *delimiter, struct cursor *taken);
/* The next item of a separated list; the last needs no separator. Fails when nothing is left. */
bool cursor_take_item(struct cursor *cursor, char separator, struct cursor *item);
/* One well-formed UTF-8 character. */
bool cursor_take_character(struct cursor *cursor, uint32_t *code_point);

/* Big-endian numbers, and byte strings that follow their own length. */
bool cursor_take_number(struct cursor *cursor, size_t width, uint64_t *number);
bool cursor_take_u8(struct cursor *cursor, uint8_t *number);
bool cursor_take_u16(struct cursor *cursor, uint16_t *number);
bool cursor_take_vector(struct cursor *cursor, size_t length_width, struct cursor *content);
