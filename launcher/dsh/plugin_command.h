/* dsh plugin --profile NAME …, which has pnpm change a profile. It works on a copy, in a box that has no
 * workspace and reaches only npm's registries. The copy replaces the profile once it has passed the check. */
#pragma once

#include "launcher/dsh/choices.h"
#include "launcher/run/run.h"

/* `words` are dsh's, from "plugin" on. Returns the exit status. */
int plugin_command_run(const struct run_paths *paths, const struct choices *choices,
                       const struct strings *words, struct run_request *request);
