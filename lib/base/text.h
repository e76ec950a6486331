/* A growing buffer, and the ways to put untrusted bytes into one so that they stay text.
 * The zero value is empty and ready. The content is always followed by a NUL. */
#pragma once

#include <stdarg.h>

#include "lib/base/cursor.h"
#include "lib/base/error.h"

struct text {
    char *data;
    size_t size;
    size_t capacity;
};

/* Never NULL. */
const char *text_string(const struct text *text);
struct cursor text_cursor(const struct text *text);
/* Hands the string to the caller, and leaves the text empty. */
char *text_release(struct text *text);
void text_free(struct text *text);
/* Frees a secret. Reserve its room first: growth leaves copies behind. */
void text_wipe(struct text *text);

/* Room for `size` more bytes. Write there, then call text_resize(). */
char *text_reserve(struct text *text, size_t size);
void text_resize(struct text *text, size_t size);

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, struct cursor bytes);
void text_add_number(struct text *text, uint64_t number);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(struct text *text, const char *format, va_list list) PRINTF_LIKE_LIST(2);

/* For a terminal: control codes, direction marks and broken UTF-8 become \xNN. */
void text_add_printable(struct text *text, struct cursor bytes);
/* The same, but newlines and tabs stay. */
void text_add_printable_lines(struct text *text, struct cursor bytes);
/* A JSON string, with its quotes. NUL and broken UTF-8 become U+FFFD. */
void text_add_json(struct text *text, struct cursor bytes);
/* For HTML or XML, as content or in a quoted attribute. Also printable, but for newlines and tabs. */
void text_add_markup(struct text *text, struct cursor bytes);
/* One word for a POSIX shell, in single quotes. */
void text_add_shell_word(struct text *text, struct cursor bytes);

void text_add_hex(struct text *text, struct cursor bytes);
void text_add_base64(struct text *text, struct cursor bytes);
bool text_add_from_base64(struct text *text, struct cursor encoded);
/* Undoes %XX. Fails on a broken escape. */
bool text_add_from_percent(struct text *text, struct cursor encoded);
