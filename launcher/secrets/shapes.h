/* Finds the secrets in a file's text: credentials in assignments, passwords in URLs, and private keys.
 * Nothing here does I/O. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/string_list.h"

enum { SECRET_SIZE_LIMIT = 8192 };

/* It points into the text. The value is as written, so that it can be put back to the byte. */
struct found_secret {
    struct cursor name, value;
    struct cursor before, after; /* of a value that is ordinary text, and so a secret only between these */
};

struct shapes {
    struct strings prefixes, secret_names, setting_names, password_names,
        defaults; /* from profiles/secrets.txt */
    void (*on_secret)(void *owner, const struct found_secret *secret);
    void *owner;
};

void shapes_load(struct shapes *shapes);
void shapes_free(struct shapes *shapes);

/* What has no name of its own gets the file's. A secret may be reported more than once. */
void shapes_find(const struct shapes *shapes, struct cursor file_name, struct cursor text);
