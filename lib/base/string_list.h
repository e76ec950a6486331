/* A list of owned strings. The zero value is empty and ready.
 * Once it holds one, `items` ends with NULL, as execve() wants. */
#pragma once

#include <stddef.h>

#include "lib/base/error.h"

struct strings {
    char **items;
    size_t count;
};

/* Takes over an allocated string. */
void strings_adopt(struct strings *list, char *string);
void strings_add(struct strings *list, const char *string);
void strings_add_all(struct strings *list, const struct strings *more);
void strings_printf(struct strings *list, const char *format, ...) PRINTF_LIKE(2);
bool strings_contain(const struct strings *list, const char *string);
void strings_sort(struct strings *list);
void strings_free(struct strings *list);

/* As fnmatch(), for a list that ends with NULL. */
bool name_matches_any(const char *name, const char *const *patterns);
