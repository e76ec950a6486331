/* Allocation that ends the program rather than fail. Release every result with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "lib/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* Zeroed. */
void *allocate(size_t size) __attribute__((returns_nonnull));
/* Added room is not zeroed. */
void *reallocate(void *memory, size_t size) __attribute__((returns_nonnull));
/* How many items an array of `count` must grow to before it takes one more; 0 if it has room. */
size_t grown_count(size_t count);
/* Makes room for one more item in an array of `count` that only this function has grown. */
void *grow_array(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* NULL for NULL. */
char *copy_string(const char *string);
char *format_string(const char *format, ...) PRINTF_LIKE(1);
/* Frees `*string`, and puts `allocated`, which may be NULL, in its place. */
void replace_string(char **string, char *allocated);
/* In place, with tolower or toupper. Returns `string`. */
char *change_case(char *string, int (*change)(int));

/* Zeroes a secret in a way that the compiler cannot leave out. */
void wipe(void *memory, size_t size);
