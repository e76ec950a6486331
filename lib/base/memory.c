#include "lib/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <mbedtls/platform_util.h>

#include "lib/base/text.h"

static void *or_abort(void *memory)
{
    if (!memory) {
        fprintf(stderr, "%s: out of memory\n", program_name);
        abort();
    }
    return memory;
}

void *allocate(size_t size)
{
    return or_abort(calloc(1, size ? size : 1));
}

void *reallocate(void *memory, size_t size)
{
    return or_abort(realloc(memory, size ? size : 1));
}

size_t grown_count(size_t count)
{
    bool is_full = (count & (count - 1)) == 0;

    return !is_full ? 0 : count ? 2 * count : 1;
}

void *grow_array(void *items, size_t count, size_t item_size)
{
    return grown_count(count) ? reallocate(items, grown_count(count) * item_size) : items;
}

char *copy_string(const char *string)
{
    return string ? or_abort(strdup(string)) : NULL;
}

char *format_string(const char *format, ...)
{
    struct text text = {0};
    va_list list;

    va_start(list, format);
    text_vprintf(&text, format, list);
    va_end(list);
    return text_release(&text);
}

void replace_string(char **string, char *allocated)
{
    free(*string);
    *string = allocated;
}

char *change_case(char *string, int (*change)(int))
{
    for (char *letter = string; *letter; letter++)
        *letter = (char)change((unsigned char)*letter);
    return string;
}

void wipe(void *memory, size_t size)
{
    if (size)
        mbedtls_platform_zeroize(memory, size);
}
