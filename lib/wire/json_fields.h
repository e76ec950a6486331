/* Finds the top-level fields of a JSON object as it streams past, in constant memory. It does not validate.
 */
#pragma once

#include "lib/base/cursor.h"

enum { JSON_STRING_LIMIT = 1024 };

/* `value` is NULL when the name has just been read. If the value is a string, a second call brings it.
 * Both are decoded, and cut off past JSON_STRING_LIMIT. */
typedef void json_field_callback(void *owner, const char *name, const char *value);

/* The zero value is ready. */
struct json_fields {
    enum { FIELDS_BEFORE, FIELDS_INSIDE, FIELDS_AFTER } place;
    uint64_t depth;
    bool in_string, after_backslash, in_value;
    size_t size;
    char string[JSON_STRING_LIMIT + 1]; /* as written, with its quotes */
    char name[JSON_STRING_LIMIT + 1];
};

void json_fields_scan(struct json_fields *fields, struct cursor bytes, json_field_callback *on_field,
                      void *owner);
/* True once the object has closed, or the bytes have turned out not to be one. */
bool json_fields_are_over(const struct json_fields *fields);
