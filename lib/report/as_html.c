/* A report as one page that loads nothing and runs nothing. */
#include <string.h>

#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/base/template.h"
#include "lib/log/wording.h"
#include "lib/report/pictures.h"
#include "lib/report/sections.h"

static void add_element(struct text *out, const char *tag, const char *content)
{
    text_printf(out, "<%s>", tag);
    text_add_markup(out, cursor_of(content));
    text_printf(out, "</%s>", tag);
}

static void add_list(struct text *out, const char *heading, const struct strings *items)
{
    text_printf(out, "%s<ul>", heading);
    for (size_t i = 0; i < items->count; i++)
        add_element(out, "li", items->items[i]);
    text_add(out, "</ul>");
}

static const char *const classes[] = {"prose", "code", "number", "state", "time"};

/* `above` is the row before, or NULL. */
static void add_row(struct text *out, const struct section *section, char **cells, char **above)
{
    for (size_t i = 0; i < section->column_count; i++) {
        if (section->columns[i].kind == COLUMN_GROUP && (!above || strcmp(cells[i], above[i]) != 0)) {
            text_printf(out, "<tr><th class=\"group\" colspan=\"%zu\">", section->column_count - 1);
            text_add_markup(out, cursor_of(cells[i]));
            text_add(out, "</th></tr>\n");
        }
    }
    text_add(out, "<tr>");
    for (size_t i = 0; i < section->column_count; i++) {
        enum column_kind kind = section->columns[i].kind;

        if (kind == COLUMN_GROUP)
            continue;
        text_printf(out, "<td class=\"%s\" data-name=\"%s\">", classes[kind], section->columns[i].name);
        if (kind == COLUMN_STATE)
            text_printf(out, "<span class=\"%s\">%s</span>", cells[i], cells[i]);
        else
            text_add_markup(out, cursor_of(cells[i]));
        text_add(out, "</td>");
    }
    text_add(out, "</tr>\n");
}

static void add_table(struct text *out, const struct section *section)
{
    size_t width = section->column_count;

    text_add(out, "<div class=\"table\"><table><thead><tr>");
    for (const struct column *column = section->columns; column < section->columns + width; column++)
        if (column->kind != COLUMN_GROUP)
            text_printf(out, "<th class=\"%s\">%s</th>", classes[column->kind], column->name);
    text_add(out, "</tr></thead><tbody>\n");
    for (size_t i = 0; i < section->cells.count; i += width)
        add_row(out, section, section->cells.items + i, i ? section->cells.items + i - width : NULL);
    text_add(out, "</tbody></table></div>\n");
}

static void add_section(struct text *out, const struct report *report, const struct section *section)
{
    text_add(out, "<section>");
    add_element(out, "h2", section->title);
    if (section->intro.size)
        add_element(out, "p", text_string(&section->intro));
    if (section->picture == PICTURE_HOSTS)
        picture_add_hosts(out, &report->tally);
    if (section->picture == PICTURE_TIMELINE)
        picture_add_timeline(out, &report->details.timeline);
    if (section->cells.count)
        add_table(out, section);
    if (section->remark.size)
        add_element(out, "p", text_string(&section->remark));
    text_add(out, "</section>\n");
}

static void add_scope(struct text *out, const struct report *report)
{
    static const char *const shown[] = {"Project", "Period", NULL};

    for (size_t i = 0; i < report->fact_names.count; i++)
        if (cursor_is_among(cursor_of(report->fact_names.items[i]), shown))
            add_element(out, "span", report->fact_values.items[i]);
}

static void add_verdict(struct text *out, const struct report *report)
{
    add_element(out, "h1", text_string(&report->headline));
    if (report->warnings.count)
        add_list(out, "", &report->warnings);
    add_element(out, "p", text_string(&report->traffic));
}

static void add_notes(struct text *out, const struct report *report)
{
    add_element(out, "p", REPORT_SETTING);
    for (size_t i = 0; i < report->notes.count; i++)
        add_element(out, "p", report->notes.items[i]);
}

static void add_figures(struct text *out, const struct report *report)
{
    const struct tally_figures *figures = &report->tally.figures;
    const struct {
        const char *label, *tone;
        uint64_t number;
        bool is_size;
    } tiles[] = {
        {"for DeepSeek, all stopped", "trapped", figures->deepseek},
        {"stopped by own traps", "trapped", figures->trapped},
        {"refused", "refused", figures->refused},
        {"allowed", "allowed", figures->allowed},
        {"sent to allowed hosts", "", figures->sent, true},
        {"received", "", figures->received, true},
    };

    for (size_t i = 0; i < COUNT_OF(tiles); i++) {
        text_printf(out, "<div><b class=\"%s\">", tiles[i].number ? tiles[i].tone : "");
        (tiles[i].is_size ? wording_add_size : wording_add_number)(out, tiles[i].number);
        text_printf(out, "</b>%s</div>", tiles[i].label);
    }
}

/* What each {{NAME}} in the page stands for. */
static void fill_slot(struct text *out, struct cursor name, const void *owner)
{
    const struct report *report = owner;

    if (cursor_equals(name, "title"))
        text_add_markup(out, cursor_of(report->title));
    else if (cursor_equals(name, "style"))
        text_printf(out, "<style>\n%s</style>", embedded_find("lib/report/assets/report.css"));
    else if (cursor_equals(name, "scope"))
        add_scope(out, report);
    else if (cursor_equals(name, "verdict-name"))
        text_add(out, report_verdict_name(report->verdict));
    else if (cursor_equals(name, "verdict"))
        add_verdict(out, report);
    else if (cursor_equals(name, "figures"))
        add_figures(out, report);
    else if (cursor_equals(name, "notes"))
        add_notes(out, report);
    else if (cursor_equals(name, "sections"))
        sections_write(out, report, DETAIL_LIMIT, add_section);
    else if (cursor_equals(name, "limits"))
        add_list(out, "<h2>" REPORT_LIMITS_TITLE "</h2>", &report->limits);
}

void report_add_html(struct text *out, const struct report *report)
{
    template_expand(out, embedded_find("lib/report/assets/report.html"), fill_slot, report);
}
