#include "lib/report/pictures.h"

#include <inttypes.h>

#include "lib/base/memory.h"
#include "lib/log/wording.h"

/* In the picture's own units. */
enum {
    WIDTH = 880,
    BOX_WIDTH = 124,
    SERVER_X = 380,
    HOST_X = 490,
    FLOW_TOP = 44,
    LANE_HEIGHT = 42,
    THINNEST = 2,
    THICKEST = 18,
    PLOT_HEIGHT = 110,
    BASELINE = 132,
    WIDEST_BAR = 28,
    LOWEST_BAR = 3,
    LEGEND_GAP = 14,
};

enum { LANES_FOR_AN_OUTCOME = 6, LABEL_LIMIT = 44 };

static const enum outcome drawn[] = {OUTCOME_ALLOWED, OUTCOME_TRAPPED, OUTCOME_REFUSED, OUTCOME_DIRECT};

/* One host, or all that found no lane of their own. */
struct lane {
    struct tally_row sum;
    size_t rows;
    int thickness;
};

struct flow {
    struct lane lanes[COUNT_OF(drawn) * LANES_FOR_AN_OUTCOME];
    int count, thickness;
};

static void gather_lanes(struct flow *flow, const struct tally *tally, enum outcome outcome)
{
    int first = flow->count;

    for (size_t i = 0; i < tally->row_count; i++) {
        const struct tally_row *row = tally->rows[i];

        if (row->outcome != outcome)
            continue;
        if (flow->count - first < LANES_FOR_AN_OUTCOME) {
            flow->lanes[flow->count++] = (struct lane){*row, 1};
            continue;
        }

        struct lane *rest = &flow->lanes[flow->count - 1];
        rest->rows++;
        rest->sum.attempts += row->attempts;
        rest->sum.failures += row->failures;
        rest->sum.sent += row->sent;
        rest->sum.received += row->received;
    }
}

static void set_thicknesses(struct flow *flow)
{
    uint64_t most = 1;

    for (int i = 0; i < flow->count; i++)
        most = flow->lanes[i].sum.attempts > most ? flow->lanes[i].sum.attempts : most;
    for (int i = 0; i < flow->count; i++) {
        double share = (double)flow->lanes[i].sum.attempts / (double)most;

        flow->lanes[i].thickness = THINNEST + (int)(share * (THICKEST - THINNEST));
        flow->thickness += flow->lanes[i].thickness + 1;
    }
}

/* A long name keeps its end, which says whose it is. */
static void add_label(struct text *svg, const struct lane *lane, int y)
{
    struct text name = {0};

    if (lane->rows > 1)
        wording_add_count(&name, lane->rows, "other");
    else
        wording_add_target(&name, cursor_of(lane->sum.host), lane->sum.port);

    struct cursor shown = text_cursor(&name);
    text_printf(svg, "<text class=\"host\" x=\"%d\" y=\"%d\">", HOST_X + 16, y - 2);
    if (shown.size > LABEL_LIMIT && cursor_take_at_most(&shown, shown.size - LABEL_LIMIT + 1).size)
        text_add(svg, "…");
    text_add_markup(svg, shown);
    text_printf(
        svg, "</text><text class=\"small\" x=\"%d\" y=\"%d\"><tspan>%s</tspan> · ", HOST_X + 16, y + 14,
        lane->sum.outcome == OUTCOME_DIRECT ? "blocked going round" : outcome_name(lane->sum.outcome));
    wording_add_count(svg, lane->sum.attempts,
                      lane->sum.outcome == OUTCOME_ALLOWED ? "connection" : "attempt");
    if (lane->sum.failures && lane->sum.failures == lane->sum.attempts)
        text_add(svg, " · not reached");
    if (lane->sum.sent || lane->sum.received) {
        text_add(svg, " · ");
        wording_add_size(svg, lane->sum.sent);
        text_add(svg, " out, ");
        wording_add_size(svg, lane->sum.received);
        text_add(svg, " in");
    }
    text_add(svg, "</text>");
    text_free(&name);
}

static void add_lane(struct text *svg, const struct lane *lane, int from_y, int y)
{
    bool passes = lane->sum.outcome == OUTCOME_ALLOWED;
    int bend = (BOX_WIDTH + SERVER_X - 30) / 2, stop = SERVER_X - 9;

    text_printf(svg, "<g class=\"%s\"><path class=\"ribbon\" stroke-width=\"%d\" ",
                outcome_name(lane->sum.outcome), lane->thickness);
    text_printf(svg, "d=\"M%d %dC%d %d %d %d %d %dH%d\"/>", BOX_WIDTH, from_y, bend, from_y, bend, y,
                SERVER_X - 30, y, passes ? HOST_X - 10 : stop);
    if (passes) {
        int half = lane->thickness / 2 + 5;

        text_printf(svg, "<path class=\"solid\" d=\"M%d %dl14 %dl-14 %dz\"/>", HOST_X - 10, y - half, half,
                    half);
    } else {
        text_printf(svg, "<rect class=\"solid\" x=\"%d\" y=\"%d\" width=\"5\" height=\"26\" rx=\"2\"/>", stop,
                    y - 13);
        text_printf(svg, "<path class=\"leader\" d=\"M%d %dH%d\"/>", SERVER_X + 16, y, HOST_X - 16);
        text_printf(svg, "<path class=\"cross\" d=\"M%d %dl9 9m0-9l-9 9\"/>", HOST_X - 8, y - 4);
    }
    add_label(svg, lane, y);
    text_add(svg, "</g>\n");
}

static void open_picture(struct text *svg, const char *description, int height)
{
    text_printf(svg, "<svg role=\"img\" aria-label=\"%s\" viewBox=\"0 0 %d %d\">\n", description, WIDTH,
                height);
}

void picture_add_flow(struct text *svg, const struct tally *tally)
{
    struct flow flow = {0};

    for (size_t i = 0; i < COUNT_OF(drawn); i++)
        gather_lanes(&flow, tally, drawn[i]);
    set_thicknesses(&flow);

    int lanes_height = flow.count * LANE_HEIGHT, box_height = flow.thickness + 48;
    int height = lanes_height > box_height ? lanes_height : box_height, middle = FLOW_TOP + height / 2;
    open_picture(svg, "Where traffic went; the tables below give the same figures", FLOW_TOP + height + 8);
    text_printf(svg, "<text class=\"caption\" x=\"%d\" y=\"18\">airlock-proxy</text>", SERVER_X + 2);
    text_printf(svg, "<rect class=\"gate\" x=\"%d\" y=\"%d\" width=\"10\" height=\"%d\" rx=\"5\"/>\n",
                SERVER_X - 3, FLOW_TOP - 14, height + 20);
    for (int i = 0, y = middle - flow.thickness / 2; i < flow.count; y += flow.lanes[i++].thickness + 1)
        add_lane(svg, &flow.lanes[i], y + flow.lanes[i].thickness / 2,
                 middle - lanes_height / 2 + i * LANE_HEIGHT + LANE_HEIGHT / 2);
    text_printf(svg, "<rect class=\"box\" x=\"1\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"10\"/>",
                middle - box_height / 2, BOX_WIDTH, box_height);
    text_printf(svg, "<text class=\"caption\" x=\"%d\" y=\"%d\">Sandbox</text>", BOX_WIDTH / 2, middle + 5);
    if (!flow.count)
        text_printf(svg, "<text class=\"small\" x=\"%d\" y=\"%d\">Nothing was attempted.</text>", HOST_X,
                    middle + 4);
    text_add(svg, "</svg>\n");
}

static void add_bar(struct text *svg, const struct timeline *timeline, size_t step, double scale)
{
    double room = (double)WIDTH / (double)timeline->count, y = BASELINE;
    double width = room - 2 < WIDEST_BAR ? room - 2 : WIDEST_BAR;
    char time[RECORD_TIME_SIZE];

    for (size_t i = 0; i < COUNT_OF(drawn); i++) {
        uint64_t count = timeline->attempts[step][drawn[i]];
        double height = (double)count * scale < LOWEST_BAR ? LOWEST_BAR : (double)count * scale;

        if (!count)
            continue;
        y -= height;
        text_printf(svg, "<rect class=\"solid %s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">",
                    outcome_name(drawn[i]), ((double)step + 0.5) * room - width / 2, y, width, height);
        text_printf(svg, "<title>%s: %" PRIu64 " %s</title></rect>\n", timeline_time(timeline, step, time),
                    count, outcome_name(drawn[i]));
    }
}

static void add_tick(struct text *svg, const struct timeline *timeline, size_t step, const char *anchor)
{
    char time[RECORD_TIME_SIZE];

    text_printf(svg, "<text class=\"small\" text-anchor=\"%s\" x=\"%.1f\" y=\"%d\">", anchor,
                WIDTH * (double)step / (double)timeline->count, BASELINE + 20);
    wording_add_time(svg, cursor_of(timeline_time(timeline, step, time)));
    text_add(svg, "</text>");
}

static void add_legend(struct text *svg)
{
    text_printf(svg, "<text class=\"small\" x=\"%d\" y=\"10\">", -LEGEND_GAP);
    for (size_t i = 0; drawn[i] != OUTCOME_DIRECT; i++)
        text_printf(svg, "<tspan class=\"%s\" dx=\"%d\">■ %s</tspan>", outcome_name(drawn[i]), LEGEND_GAP,
                    outcome_name(drawn[i]));
    text_add(svg, "</text>");
}

void picture_add_timeline(struct text *svg, const struct timeline *timeline)
{
    double scale = PLOT_HEIGHT / (double)timeline_peak(timeline);

    open_picture(svg, "Verdicts over time", BASELINE + 26);
    add_legend(svg);
    for (size_t step = 0; step < timeline->count; step++)
        add_bar(svg, timeline, step, scale);
    text_printf(svg, "<path class=\"axis\" d=\"M0 %dH%d\"/>", BASELINE, WIDTH);
    add_tick(svg, timeline, 0, "start");
    if (timeline->count > 1)
        add_tick(svg, timeline, timeline->count / 2, "middle");
    add_tick(svg, timeline, timeline->count, "end");
    text_add(svg, "</svg>\n");
}
