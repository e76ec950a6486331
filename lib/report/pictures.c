#include "lib/report/pictures.h"

#include <inttypes.h>

#include "lib/base/memory.h"
#include "lib/log/wording.h"

enum { HOSTS_DRAWN = 6 };

static double percent(uint64_t part, uint64_t whole)
{
    return 100.0 * (double)part / (double)whole;
}

static void add_host(struct text *html, const struct tally_row *row, uint64_t most)
{
    struct text name = {0};

    wording_add_host(&name, row);
    text_add(html, "<li><code>");
    text_add_markup(html, text_cursor(&name));
    text_printf(html, "</code><div><i class=\"allowed\" style=\"width:%.1f%%\"></i>",
                percent(row->attempts - row->failures, most));
    if (row->failures)
        text_printf(html, "<i class=\"failed\" style=\"width:%.1f%%\"></i>", percent(row->failures, most));
    text_add(html, "</div><span>");
    wording_add_count(html, row->attempts, "connection");
    if (row->failures) {
        text_add(html, ", ");
        wording_add_number(html, row->failures);
        text_add(html, " failed");
    }
    text_add(html, "</span></li>\n");
    text_free(&name);
}

void picture_add_hosts(struct text *html, const struct tally *tally)
{
    uint64_t most = 0;

    if (tally->totals[OUTCOME_ALLOWED].hosts < 2)
        return;
    text_add(html, "<ul class=\"bars\" aria-label=\"The busiest hosts\">\n");
    for (size_t i = 0, drawn = 0; i < tally->row_count && drawn < HOSTS_DRAWN; i++) {
        const struct tally_row *row = tally->rows[i];

        if (row->outcome != OUTCOME_ALLOWED || !row->attempts)
            continue;
        most = drawn++ ? most : row->attempts;
        add_host(html, row, most);
    }
    text_add(html, "</ul>\n");
}

static void add_step(struct text *html, const struct timeline *timeline, size_t step, uint64_t peak)
{
    char time[RECORD_TIME_SIZE];

    text_add(html, "<div>");
    for (enum outcome outcome = 0; outcome < OUTCOME_LOOKED_UP; outcome++) {
        uint64_t count = timeline_drawn(timeline, step, outcome);

        if (count)
            text_printf(html, "<i class=\"%s\" style=\"height:%.1f%%\" title=\"%s: %" PRIu64 " %s\"></i>",
                        outcome_name(outcome), percent(count, peak), timeline_time(timeline, step, time),
                        count, outcome_name(outcome));
    }
    text_add(html, "</div>");
}

static void add_period(struct text *out, const struct timeline *timeline, const char *between)
{
    char time[RECORD_TIME_SIZE];

    wording_add_time(out, cursor_of(timeline_time(timeline, 0, time)));
    text_add(out, between);
    wording_add_time(out, cursor_of(timeline_time(timeline, timeline->count, time)));
}

void picture_add_timeline(struct text *html, const struct timeline *timeline)
{
    static const enum outcome legend[] = {OUTCOME_ALLOWED, OUTCOME_REFUSED, OUTCOME_TRAPPED};
    uint64_t peak = timeline_peak(timeline);

    text_add(html, "<div class=\"legend\">");
    for (size_t i = 0; i < COUNT_OF(legend); i++)
        text_printf(html, "<span class=\"%s\">■ %s</span>", outcome_name(legend[i]), outcome_name(legend[i]));
    text_add(html, "</div><div class=\"steps\" role=\"img\" aria-label=\"Attempts over time\">");
    for (size_t step = 0; step < timeline->count; step++)
        add_step(html, timeline, step, peak);
    text_add(html, "</div><div class=\"ticks\"><span>");
    add_period(html, timeline, "</span><span>");
    text_add(html, "</span></div>\n");
}

static void add_outcome(struct text *out, const struct timeline *timeline, enum outcome outcome,
                        const char *indent)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t highest = COUNT_OF(bars) - 1;
    uint64_t peak = timeline_peak(timeline);
    size_t start = out->size;
    bool occurs = false;

    text_printf(out, "%s%-8s ", indent, outcome_name(outcome));
    for (size_t step = 0; step < timeline->count; step++) {
        uint64_t count = timeline_drawn(timeline, step, outcome);

        text_add(out, count ? bars[count < peak ? count * highest / peak : highest] : "·");
        occurs |= count > 0;
    }
    text_add(out, "\n");
    if (!occurs)
        text_resize(out, start);
}

void picture_add_sparkline(struct text *out, const struct timeline *timeline, const char *indent)
{
    for (enum outcome outcome = 0; outcome < OUTCOME_LOOKED_UP; outcome++)
        add_outcome(out, timeline, outcome, indent);
    text_printf(out, "%s%-8s ", indent, "");
    add_period(out, timeline, " to ");
    text_add(out, "\n");
}
