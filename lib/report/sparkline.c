#include "lib/report/sparkline.h"

#include "lib/base/memory.h"
#include "lib/log/wording.h"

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

void sparkline_add(struct text *out, const struct timeline *timeline, const char *indent)
{
    char time[RECORD_TIME_SIZE];

    for (enum outcome outcome = 0; outcome < OUTCOME_LOOKED_UP; outcome++)
        add_outcome(out, timeline, outcome, indent);
    text_printf(out, "%s%-8s ", indent, "");
    wording_add_time(out, cursor_of(timeline_time(timeline, 0, time)));
    text_add(out, " to ");
    wording_add_time(out, cursor_of(timeline_time(timeline, timeline->count, time)));
    text_add(out, "\n");
}
