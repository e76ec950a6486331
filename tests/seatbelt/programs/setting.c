#include "tests/seatbelt/programs/setting.h"

#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { FILE_LIMIT = 4 << 20 };

static struct cursor read_process(uint64_t pid, const char *part, struct text *content)
{
    char *path = format_string("/proc/%d/%s", (int)pid, part);

    text_resize(content, 0);
    if (!file_read(path, FILE_LIMIT, content, NULL))
        text_resize(content, 0);
    free(path);
    return text_cursor(content);
}

static char *find_variable(struct cursor environment, const char *name)
{
    for (struct cursor variable; cursor_take_item(&environment, '\0', &variable);)
        if (cursor_skip(&variable, name) && cursor_skip(&variable, "="))
            return cursor_copy(variable);
    return NULL;
}

/* 0 if there is none. */
static uint64_t find_parent(struct cursor status)
{
    struct cursor before;
    uint64_t parent = 0;

    if (cursor_take_until(&status, "\nPPid:\t", &before))
        cursor_to_number(cursor_take_while(&status, byte_is_digit), 10, INT32_MAX, &parent);
    return parent;
}

char *setting_find(const char *name)
{
    struct text content = {0};
    char *value = NULL;

    for (uint64_t pid = (uint64_t)getpid(); pid && !value;
         pid = find_parent(read_process(pid, "status", &content)))
        value = find_variable(read_process(pid, "environ", &content), name);
    text_free(&content);
    return value;
}
