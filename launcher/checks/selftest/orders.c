#include "launcher/checks/selftest/orders.h"

void prober_add_orders(struct text *orders, const struct probe *probe)
{
    for (size_t i = 0; i < probe->aim.marks.count; i++)
        prober_add_order(orders, probe->method->name, probe->aim.marks.items[i]);
}

bool prober_take_answers(struct cursor *answers, const struct probe *probe, bool *got_through,
                         struct error *how)
{
    bool is_whole = true;

    *got_through = false;
    for (size_t i = 0; i < probe->aim.marks.count; i++) {
        struct cursor answer = {0};
        bool is_through = cursor_take_until(answers, "\n", &answer) && cursor_skip(&answer, "through ");

        is_whole &= is_through || cursor_skip(&answer, "stopped ");
        if (i == 0 || (is_through && !*got_through))
            fail(how, "%.*s", CURSOR_FORMAT(answer));
        *got_through |= is_through;
    }
    return is_whole;
}
