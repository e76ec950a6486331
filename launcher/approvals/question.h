/* The launcher's end of proxy/cli/approval_link.h: what the user is asked, and what the answer means. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/permissions/permissions.h"

/* Hands the proxy a channel for questions, and returns our end of it; or -1. */
int question_open_channel(int proxy_channel, struct error *error);

/* The command as the user is to see it: all of its words, and its folder unless that is the workspace.
 * Allocated. */
char *question_show_command(const struct boundary *boundary, const struct strings *words, const char *folder);

/* Asks for exactly these rights. Fails where that cannot be shown as it is. */
MUST_CHECK bool question_ask(int channel, uint64_t id, const struct boundary *boundary,
                             const struct permissions *asked, const char *shown, struct error *error);
/* Takes the proxy's word, or NULL if it has gone. Returns NULL for a yes, or else what the agent is told. */
const char *question_read_answer(const char *answer);
