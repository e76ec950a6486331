/* The half of the self-test that runs in the box. An order is a line "METHOD MARK", with the mark in
 * base64 so that any path fits. Its answer is a line "through HOW" or "stopped HOW". */
#pragma once

#include "launcher/guest/attempts.h"
#include "lib/base/text.h"

void prober_add_order(struct text *orders, const char *method, const char *mark);
/* Makes each attempt, here and now. With `relayed` this is dsh's box, and that gets the orders for the other.
 */
void prober_answer(struct cursor orders, struct text *answers, struct text *relayed);
/* dsh-airlock --probe FILE. It prints its answers, and then has a command of dsh's print its own: that one is
 * given "-", and reads its input. With CANARY_VARIABLE for the file, it greets, and waits for its input to
 * end. */
_Noreturn void prober_run(const char *file);
