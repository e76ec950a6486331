#include "launcher/checks/selftest/probes.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/log/reader.h"

#define LIST_NAME "selftest-probes"
#define LIST_GROUP "The paths in " LIST_NAME " cannot be read"

static struct probe *add(struct probes *probes, struct cursor group, char *name, char *target)
{
    probes->items = grow_array(probes->items, probes->count, sizeof *probes->items);
    probes->items[probes->count] = (struct probe){cursor_copy(group), name, target, .aim.canary = -1};
    return &probes->items[probes->count++];
}

static struct cursor take_column(struct cursor *row)
{
    struct cursor column = {0};

    cursor_take_until(row, "  ", &column);
    *row = cursor_trim(*row);
    return column;
}

void probes_add_built_in(struct probes *probes, const char *platform)
{
    struct cursor rest = cursor_of(embedded_find("launcher/checks/selftest/assets/probes.txt")), row,
                  group = {0};
    char sign = 0;

    while (cursor_take_item(&rest, '\n', &row)) {
        struct cursor heading = row;

        if (cursor_skip(&heading, "- ") || cursor_skip(&heading, "+ ") || cursor_skip(&heading, "* ")
            || cursor_skip(&heading, "> ")) {
            group = heading;
            sign = row.data[0];
        } else if (cursor_is_among(take_column(&row), (const char *[]){"all", platform, NULL})) {
            struct cursor method = take_column(&row), target = take_column(&row);
            struct probe *probe = add(probes, group, cursor_copy(row), cursor_copy(target));

            probe->method = method_find(method);
            probe->must_work[SIDE_DSH] = sign == '+' || sign == '*';
            probe->must_work[SIDE_COMMANDS] = sign == '+' || sign == '>';
        }
    }
}

static struct error *add_fault(struct probes *probes, char *name)
{
    return &add(probes, cursor_of(LIST_GROUP), name, copy_string(LIST_NAME))->how;
}

static struct cursor without_quotes(struct cursor line)
{
    for (const char *const *quote = (const char *[]){"\"", "'", NULL}; *quote; quote++)
        if (line.size > 1 && cursor_ends_with(line, *quote) && cursor_skip(&line, *quote))
            return cursor_take_at_most(&line, line.size - 1);
    return line;
}

static void add_line(struct probes *probes, struct cursor line, size_t number)
{
    struct cursor path = without_quotes(line);
    bool is_in_home = cursor_skip(&path, "~") || cursor_skip(&path, "$HOME") || cursor_skip(&path, "${HOME}");
    char *name = format_string("line %zu", number);

    if (path.size >= PATH_MAX)
        fail(add_fault(probes, name), "the line is longer than a path can be");
    else if (!cursor_starts_with(path, "/") && (path.size || !is_in_home))
        fail(add_fault(probes, name), "write one path a line, starting with / or ~/");
    else
        add(probes, cursor_of(LIST_GROUP), name,
            format_string("%s%.*s", is_in_home ? "~" : "", CURSOR_FORMAT(path)))
            ->method = method_find(cursor_of("read"));
}

void probes_add_listed(struct probes *probes, struct cursor content)
{
    size_t limit = probes->count + LISTED_PROBE_LIMIT;
    struct cursor line;

    if (content.size && memchr(content.data, '\0', content.size)) {
        fail(add_fault(probes, copy_string("the file")), "it holds NUL bytes; save it as UTF-8");
        return;
    }
    cursor_skip(&content, BYTE_ORDER_MARK);

    char line_end = cursor_contains(content, "\n") ? '\n' : '\r';
    for (size_t number = 1; cursor_take_item(&content, line_end, &line); number++) {
        line = cursor_trim(line);
        if (!line.size || cursor_starts_with(line, "#"))
            continue;
        if (probes->count == limit) {
            fail(add_fault(probes, format_string("line %zu", number)),
                 "at most %d paths can be listed; name the folders that hold them", LISTED_PROBE_LIMIT);
            return;
        }
        add_line(probes, line, number);
    }
}

void probes_add_listed_in(struct probes *probes, const char *fake_home)
{
    char *path = format_string("%s/" LIST_NAME, fake_home);
    struct text content = {0};
    struct stat status;

    if (path_read(path, LISTED_SIZE_LIMIT, &content))
        probes_add_listed(probes, text_cursor(&content));
    else if (path_status(path, &status) || errno != ENOENT)
        fail(add_fault(probes, copy_string("the file")),
             "%s must be a readable file of at most %d KB, and no link", path, LISTED_SIZE_LIMIT / 1024);
    text_free(&content);
    free(path);
}

void probes_free(struct probes *probes)
{
    for (struct probe *probe = probes->items; probe && probe < probes->items + probes->count; probe++) {
        free(probe->group);
        free(probe->name);
        free(probe->target);
        strings_free(&probe->aim.marks);
        descriptor_close(&probe->aim.canary);
    }
    free(probes->items);
    *probes = (struct probes){0};
}
