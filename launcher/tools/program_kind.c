#include "launcher/tools/program_kind.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { HEAD_SIZE = 4096 };

/* ELF, then Mach-O for one processor and for several. */
static const char *const magic_numbers[] = {"\177ELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", NULL};

static const char *const entry_point_lines[] = {
    "",
    "# -\\*- coding: utf-8 -\\*-",
    "import re",
    "import sys",
    "from * import *",
    "if __name__ == ?__main__?:",
    "*if sys.argv\\[0].endswith(*):",
    "sys.argv\\[0] = *sys.argv\\[0]*",
    "sys.exit(*())",
    NULL,
};

static bool fits(struct cursor text, const char *pattern)
{
    char *copy = cursor_copy(text);
    bool does_fit = fnmatch(pattern, copy, 0) == 0;

    free(copy);
    return does_fit;
}

/* The interpreter of a script that only calls a function of a Python package, allocated; or NULL. */
static char *entry_point_interpreter(struct cursor script)
{
    struct cursor first, line;

    if (!cursor_skip(&script, "#!") || !cursor_take_item(&script, '\n', &first)
        || !cursor_contains(script, "sys.exit("))
        return NULL;
    while (cursor_take_item(&script, '\n', &line))
        if (!cursor_matches_any(cursor_trim(line), fits, entry_point_lines))
            return NULL;
    return cursor_take_item(&first, ' ', &line) && cursor_starts_with(line, "/") ? cursor_copy(line) : NULL;
}

/* The folder of global packages that holds this file, or into which pnpm's script leads. Allocated; or NULL.
 */
static char *package_folder(const char *real, const char *folder, struct cursor head)
{
    static const char *const ends[] = {"/lib/node_modules", "/global/node_modules"};

    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const char *found = strstr(real, ends[i]);

        if (found && found[strlen(ends[i])] == '/')
            return cursor_copy((struct cursor){real, found - real + strlen(ends[i])});
    }
    if (!cursor_starts_with(head, "#!/bin/sh\nbasedir="))
        return NULL;
    return cursor_contains(head, "$basedir/global/") ? format_string("%s/global", folder)
        : cursor_contains(head, "$basedir/.tools/")  ? format_string("%s/.tools", folder)
                                                     : NULL;
}

enum program_kind program_kind_of(const char *real, char **needed)
{
    char bytes[HEAD_SIZE], *folder = folder_of(real);
    int file = open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, bytes, sizeof bytes);
    struct cursor head = {bytes, size < 0 ? 0 : size};
    enum program_kind kind = PROGRAM_PYTHON;

    if (file >= 0)
        close(file);
    *needed = package_folder(real, folder, head);
    if (*needed)
        kind = PROGRAM_PACKAGE;
    else if (fits(cursor_of(folder), "*/pipx/venvs/*/bin") || fits(cursor_of(folder), "*/uv/tools/*/bin"))
        *needed = format_string("%s/python", folder);
    else if (cursor_matches_any(head, cursor_starts_with, magic_numbers))
        kind = PROGRAM_COMPILED;
    else if (head.size < HEAD_SIZE)
        *needed = entry_point_interpreter(head);
    free(folder);
    return kind == PROGRAM_PYTHON && !*needed ? PROGRAM_OWN_SCRIPT : kind;
}
