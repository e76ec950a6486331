/* A report for a pull request, where a comment has to be short. */
#include <string.h>

#include "lib/report/pictures.h"
#include "lib/report/sections.h"

enum { ROW_LIMIT = 30, CODE_LIMIT = 1000, PROSE_LIMIT = 10000 };

/* Code goes in a span, where nothing is a link or a mention; what could end the span or the cell is spelt as
 * a control code would be. In prose, whatever could start markup is written as a character reference. */
static void add_escaped(struct text *out, struct cursor raw, bool is_code)
{
    struct text safe = {0};

    text_add_printable(&safe, raw);
    text_add(out, is_code && safe.size ? "`" : "");
    for (const char *next = text_string(&safe); *next; next++) {
        bool starts_link = (next[0] == ':' && next[1] == '/') || strncmp(next, "www.", 4) == 0;

        if (is_code ? strchr("`|<>", *next) != NULL : starts_link || strchr("\\`*_[]<>|&#~@$", *next))
            text_printf(out, is_code ? "\\x%02x" : "&#%d;", *next);
        else
            text_add_bytes(out, (struct cursor){next, 1});
    }
    text_add(out, is_code && safe.size ? "`" : "");
    text_free(&safe);
}

static void add_lines(struct text *out, const char *opening, const struct strings *lines, const char *ending)
{
    for (size_t i = 0; i < lines->count; i++) {
        text_add(out, opening);
        add_escaped(out, cursor_of(lines->items[i]), false);
        text_add(out, ending);
    }
}

static void add_cell(struct text *out, const char *cell, enum column_kind kind)
{
    struct cursor whole = cursor_of(cell),
                  rest = cursor_take_at_most(&whole, kind == COLUMN_CODE ? CODE_LIMIT : PROSE_LIMIT), line;

    text_add(out, "| ");
    while (cursor_take_item(&rest, '\n', &line)) {
        add_escaped(out, line, kind == COLUMN_CODE);
        text_add(out, rest.size ? "<br>" : "");
    }
    text_add(out, whole.size ? "… " : " ");
}

static void add_table(struct text *out, const struct section *section)
{
    for (size_t i = 0; i < section->column_count; i++)
        text_printf(out, "| %s ", section->columns[i].name);
    text_add(out, "|\n");
    for (size_t i = 0; i < section->column_count; i++)
        text_add(out, section->columns[i].kind == COLUMN_NUMBER ? "|--:" : "|---");
    text_add(out, "|\n");
    for (size_t i = 0; section->column_count && i < section->cells.count; i++) {
        size_t column = i % section->column_count;

        add_cell(out, section->cells.items[i], section->columns[column].kind);
        text_add(out, column + 1 < section->column_count ? "" : "|\n");
    }
    text_add(out, "\n");
}

static void add_section(struct text *out, const struct report *report, const struct section *section)
{
    text_printf(out, "### %s\n\n", section->title);
    if (section->intro.size)
        text_printf(out, "%s\n\n", text_string(&section->intro));
    if (section->picture == PICTURE_TIMELINE) {
        text_add(out, "```text\n");
        picture_add_sparkline(out, &report->details.timeline, "");
        text_add(out, "```\n\n");
    } else if (section->cells.count) {
        add_table(out, section);
    }
    if (section->remark.size)
        text_printf(out, "%s\n\n", text_string(&section->remark));
}

void report_add_markdown(struct text *out, const struct report *report)
{
    text_add(out, "## ");
    add_escaped(out, text_cursor(&report->headline), false);
    text_add(out, "\n\n");
    add_lines(out, "> **Warning:** ", &report->warnings, "\n\n");
    text_printf(out, "%s\n\n" REPORT_SETTING "\n\n", text_string(&report->traffic));
    add_lines(out, "", &report->notes, "\n\n");
    sections_write(out, report, ROW_LIMIT, add_section);
    text_add(out, "### " REPORT_LIMITS_TITLE "\n\n");
    add_lines(out, "- ", &report->limits, "\n");
}
