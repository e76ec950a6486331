/* What each platform offers for cheap copies: disk_linux.c and disk_macos.c. */
#pragma once

#include "launcher/ephemeral/kept.h"

/* Moves this process, and so every box that it starts, to where each of the run's trees is covered by an
 * overlay. On failure nothing has changed, and the error says why. */
MUST_CHECK bool disk_enter_overlay(const struct kept_run *run, struct error *error);
/* Shows this process the real trees again. */
MUST_CHECK bool disk_leave_overlay(const struct kept_run *run, struct error *error);

/* Makes `copy`, which does not exist, in one step that shares the data. Where the platform has no such call,
 * fails and leaves the error as it was. */
MUST_CHECK bool disk_clone(const char *tree, const char *copy, struct error *error);
/* Returns once all that was written to this folder's disk would survive a power cut. */
MUST_CHECK bool disk_flush(const char *folder, struct error *error);
