/* What dsh's commands were refused, and what cures it. Many programs do not show the proxy's answer, so a
 * plugin fetches these notes after each command, for the agent. See launcher/dsh/plugins/refusals.mjs. */
#pragma once

#include "proxy/session/server_state.h"

/* What dsh asks the proxy itself for. */
#define REFUSAL_NOTES_PATH "/refusals"

void refusal_notes_start(struct server *server);
/* Adds {"notes": [...], "allowLocal": COMMAND}, and forgets the notes. The command has PORT for a port. */
void refusal_notes_take(struct server *server, struct text *json);
