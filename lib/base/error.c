#define DEFINING_FAIL
#include "lib/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

#include "lib/base/text.h"

const char *program_name = "airlock-proxy";
bool tell_user_never_waits;

PRINTF_LIKE_LIST(3)
static void compose(struct error *error, const char *cause, const char *format, va_list list)
{
    struct text text = {0};

    if (!error)
        return;
    text_vprintf(&text, format, list);
    if (cause)
        text_printf(&text, ": %s", cause);
    snprintf(error->text, sizeof error->text, "%s", text_string(&text));
    text_free(&text);
}

bool fail(struct error *error, const char *format, ...)
{
    va_list list;

    va_start(list, format);
    compose(error, NULL, format, list);
    va_end(list);
    return false;
}

bool fail_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list list;

    va_start(list, format);
    compose(error, strerror(cause), format, list);
    va_end(list);
    errno = cause;
    return false;
}

bool fail_within(struct error *error, const char *format, ...)
{
    va_list list;

    va_start(list, format);
    compose(error, error ? error->text : NULL, format, list);
    va_end(list);
    return false;
}

static bool has_room(int fd)
{
    fd_set writable; /* macOS cannot poll() a terminal. */

    FD_ZERO(&writable);
    FD_SET(fd, &writable);
    return select(fd + 1, NULL, &writable, NULL, &(struct timeval){0}) != 0;
}

void tell_user(const char *format, ...)
{
    struct text raw = {0}, shown = {0};
    va_list list;

    va_start(list, format);
    text_vprintf(&raw, format, list);
    va_end(list);

    struct cursor rest = text_cursor(&raw), line;
    while (cursor_take_item(&rest, '\n', &line)) {
        text_add_printable(&shown, line);
        text_add(&shown, "\n");
    }
    if (!tell_user_never_waits || has_room(STDERR_FILENO))
        fprintf(stderr, "%s: %s", program_name, text_string(&shown));
    text_free(&raw);
    text_free(&shown);
}

int exit_with(const struct error *error)
{
    tell_user("%s", error->text);
    return EXIT_BAD_INPUT;
}
