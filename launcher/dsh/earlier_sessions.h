/* Release 0.1.0 kept the sessions of all workspaces in the fake home. No box sees them there, and each
 * workspace takes its own when dsh next starts in it. */
#pragma once

#include "launcher/dsh/boot.h"

/* Has assets/move-sessions.mjs do that, in a box with no network, unless it has nothing new to look at. */
MUST_CHECK bool earlier_sessions_move(const struct boot *boot, struct error *error);
