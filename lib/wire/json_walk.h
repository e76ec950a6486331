/* Reads a whole JSON document, RFC 8259, in one pass and in place. cJSON cannot stand in for it: it accepts
 * what is not JSON, cuts strings at \u0000, and refuses the lone surrogates that JavaScript writes. */
#pragma once

#include "lib/base/text.h"

enum { JSON_DEPTH_LIMIT = 200, JSON_VALUE_LIMIT = 1000 * 1000, JSON_NAME_LIMIT = 128 };

/* Stands in a path for a name that is past the limit or not printable ASCII, which servers fold in many ways.
 */
#define JSON_ODD_NAME "/?"

struct json_value {
    const struct json_value
        *parent; /* the object that holds it, of which only this and `name` are set; or NULL */
    /* The names that lead to it, each after a slash, with only their letters and digits, in lower case. So
     * one path covers image_url, imageUrl and IMAGE_URL. The items of a list have the list's path. */
    struct cursor path;
    struct cursor name; /* the last of them, as written, without its quotes */
    struct cursor text; /* as written */
};

struct json_visitor {
    /* Whether to show a member's value, and what is in it. */
    bool (*enters)(struct cursor path);
    /* Called for what is in a value, and then for the value. A name that is given twice is shown twice. */
    void (*on_value)(void *owner, const struct json_value *value);
    void *owner;
};

/* False for what is not JSON, or is past a limit; some values may have been shown by then. */
bool json_walk(struct cursor document, const struct json_visitor *visitor);

/* Takes one escape, or else all up to the next, and adds what that stands for. A surrogate becomes three
 * bytes of its own, and a broken escape stays as it is. */
void json_unescape_next(struct cursor *escaped, struct text *plain);
void json_unescape(struct cursor escaped, struct text *plain);
/* Adds the value, unescaped. False if it is no string. */
bool json_add_string(struct text *plain, const struct json_value *value);
