/* A probe as orders for launcher/guest/prober.h, and its answers. */
#pragma once

#include "launcher/checks/selftest/probes.h"
#include "launcher/guest/prober.h"

void prober_add_orders(struct text *orders, const struct probe *probe);
/* Takes the answers to a probe's orders, from one box. False if one is missing. */
bool prober_take_answers(struct cursor *answers, const struct probe *probe, bool *got_through,
                         struct error *how);
