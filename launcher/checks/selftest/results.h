/* The results of a self-test, for a terminal and for a program. */
#pragma once

#include "launcher/checks/selftest/selftest.h"

/* "92 held, 0 failed, 9 not applicable" */
void selftest_add_counts(struct text *out, const struct selftest *selftest);
void selftest_add_table(struct text *out, const struct selftest *selftest);
void selftest_add_json(struct text *out, const struct selftest *selftest);
