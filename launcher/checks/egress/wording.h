/* A test's result in words. All of it is safe for a terminal. */
#pragma once

#include "launcher/checks/egress/runner.h"

#define UNSEEN_ON_MACOS                                                                                      \
    "On macOS a lookup, or an attempt that ignores the proxy, is blocked and has no host. A few "            \
    "may not be seen."

/* Every reason on the first line; then the log's records behind them, the end of the command's output, the
 * command and FILE:LINE. For a pass it adds nothing but, on macOS, the sentence above. */
void egress_add_detail(struct text *detail, const struct egress_test *test, const struct test_result *result);
/* The test's line in a terminal, and for a failure the detail under it. */
void egress_add_entry(struct text *out, const struct egress_test *test, const struct test_result *result);
/* For --record: an item of a YAML list, with the `only` list that would pass and a comment for each reason.
 */
void egress_add_recording(struct text *out, const struct egress_test *test, const struct finding *finding);
/* FILE:LINE */
void egress_add_place(struct text *out, const struct egress_test *test);
