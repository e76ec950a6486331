/* A report for a terminal. */
#include <string.h>

#include "lib/report/pictures.h"
#include "lib/report/sections.h"

enum { ROW_LIMIT = DETAIL_LIMIT, PAGE_WIDTH = 100, WIDEST_TABLE = 132, SHORT_CELL = 20, CELL_STEP = 4 };

static size_t width_of(struct cursor text)
{
    size_t width = 0;

    for (uint32_t code; cursor_take_character(&text, &code);)
        width++;
    return width;
}

/* Wraps at spaces. Every line but the first starts with as many spaces as `opening` is wide. */
static void add_paragraph(struct text *out, const char *opening, struct cursor paragraph)
{
    struct text safe = {0};
    size_t indent = strlen(opening), column = indent;
    struct cursor word;

    text_add_printable(&safe, paragraph);
    text_add(out, opening);
    for (struct cursor rest = text_cursor(&safe); cursor_take_item(&rest, ' ', &word);) {
        bool wraps = column > indent && column + 1 + width_of(word) > PAGE_WIDTH;

        if (column > indent)
            text_printf(out, "%s%*s", wraps ? "\n" : "", wraps ? (int)indent : 1, "");
        column = (wraps ? indent : column + (column > indent)) + width_of(word);
        text_add_bytes(out, word);
    }
    text_add(out, "\n");
    text_free(&safe);
}

static void add_items(struct text *out, const char *opening, const struct strings *items)
{
    for (size_t i = 0; i < items->count; i++)
        add_paragraph(out, opening, cursor_of(items->items[i]));
}

/* After a cell that is wider than its column, the row goes on in the next line. */
static void add_grid(struct text *out, const struct section *section, const struct strings *cells,
                     const size_t *widths)
{
    int end = 0; /* of the column */

    for (size_t i = 0; section->column_count && i < cells->count; i++) {
        size_t column = i % section->column_count;
        int padding = (int)(widths[column] - width_of(cursor_of(cells->items[i])));
        bool is_number = section->columns[column].kind == COLUMN_NUMBER;
        bool is_last = column + 1 == section->column_count;

        end = (column ? end : 0) + 2 + (int)widths[column];
        text_printf(out, "  %*s%s", is_number && padding > 0 ? padding : 0, "", cells->items[i]);
        if (is_last) {
            while (out->data[out->size - 1] == ' ')
                text_resize(out, out->size - 1);
            text_add(out, "\n");
        } else if (padding < 0) {
            text_printf(out, "\n%*s", end, "");
        } else if (!is_number) {
            text_printf(out, "%*s", padding, "");
        }
    }
}

/* For a table that is too wide: each cell on a line of its own. */
static void add_cards(struct text *out, const struct section *section)
{
    struct text label = {0};

    for (size_t i = 0; i < section->cells.count; i++) {
        size_t column = i % section->column_count;
        struct cursor rest = cursor_of(section->cells.items[i]), line;

        text_add(out, i && !column ? "\n" : "");
        for (const char *name = section->columns[column].name; cursor_take_item(&rest, '\n', &line);
             name = "") {
            text_resize(&label, 0);
            text_printf(&label, "  %-14s ", name);
            add_paragraph(out, text_string(&label), line);
        }
    }
    text_free(&label);
}

/* Makes room for the cells that are at most `widest`. Holds if the table then fits, and the wider are few. */
static bool fit_columns(const struct strings *cells, size_t count, size_t widest, size_t widths[COLUMN_LIMIT])
{
    size_t total = 2 * count, wider = 0;

    memset(widths, 0, COLUMN_LIMIT * sizeof *widths);
    for (size_t i = 0; count && i < cells->count; i++) {
        size_t width = width_of(cursor_of(cells->items[i]));

        wider += width > widest;
        if (width <= widest && width > widths[i % count]) {
            total += width - widths[i % count];
            widths[i % count] = width;
        }
    }
    return total <= WIDEST_TABLE && 2 * wider * count < cells->count;
}

static void add_table(struct text *out, const struct section *section)
{
    struct strings cells = {0};
    size_t widths[COLUMN_LIMIT], count = section->column_count;

    for (size_t i = 0; i < count + section->cells.count; i++) {
        struct text safe = {0};

        text_add_printable(&safe,
                           cursor_of(i < count ? section->columns[i].name : section->cells.items[i - count]));
        strings_adopt(&cells, text_release(&safe));
    }

    bool fits = false;
    for (size_t widest = WIDEST_TABLE; !fits && widest >= SHORT_CELL; widest -= CELL_STEP)
        fits = fit_columns(&cells, count, widest, widths);
    if (fits)
        add_grid(out, section, &cells, widths);
    else
        add_cards(out, section);
    strings_free(&cells);
}

static void add_section(struct text *out, const struct report *report, const struct section *section)
{
    text_printf(out, "\n%s\n", section->title);
    if (section->intro.size)
        add_paragraph(out, "  ", text_cursor(&section->intro));
    if (section->picture == PICTURE_TIMELINE)
        picture_add_sparkline(out, &report->details.timeline, "  ");
    else if (section->cells.count)
        add_table(out, section);
    if (section->remark.size)
        add_paragraph(out, "  ", text_cursor(&section->remark));
}

void report_add_text(struct text *out, const struct report *report)
{
    text_add_printable(out, text_cursor(&report->headline));
    text_add(out, "\n");
    add_items(out, "  ! ", &report->warnings);
    add_paragraph(out, "", text_cursor(&report->traffic));
    text_add(out, "\n");
    add_paragraph(out, "", cursor_of(REPORT_SETTING));
    add_items(out, "", &report->notes);
    sections_write(out, report, ROW_LIMIT, add_section);
    text_add(out, "\n" REPORT_LIMITS_TITLE "\n");
    add_items(out, "  - ", &report->limits);
}
