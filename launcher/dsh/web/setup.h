/* --setup: dsh's web UI with settings that it may write.
 *
 * It runs in a scratch home and workspace in the state folder, on a copy of the settings. So the box that
 * sees a newly typed key can leave it nowhere for a later one, and sees none of the user's work. */
#pragma once

#include "launcher/dsh/choices.h"
#include "launcher/run/run.h"

/* Runs the UI to its end. Then stores the keys that the user agrees to, and keeps the settings that pass.
 * What a setup that was killed has left is taken up by the next. Returns the exit status. */
int setup_run(const struct run_paths *paths, const struct choices *choices, struct run_request *request);
