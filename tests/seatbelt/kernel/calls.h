/* Stops the system calls that a profile has a say in, and hands each to its handler. */
#pragma once

#include "lib/base/text.h"
#include "tests/seatbelt/kernel/call.h"

/* Adds a seccomp program. */
void calls_make_filter(const struct profile *profile, struct text *filter);
void calls_answer(struct sandbox *sandbox, const struct seccomp_notif *notice);
