/* The launcher's end of proxy/cli/approval_link.h: what the user is asked, and what the answer means. */
#pragma once

#include "launcher/permissions/required_rights.h"
#include "lib/base/json.h"

/* Hands the proxy a channel for questions, and returns our end of it; or -1. */
int question_open_channel(int proxy_channel, struct error *error);

/* The command as the user is to see it: all of its words, and its folder unless that is the workspace.
 * Allocated. */
char *question_show_command(const struct boundary *boundary, const struct strings *words, const char *folder);

/* Asks for exactly `needs->asked`. Fails where that cannot be shown as it is. */
MUST_CHECK bool question_ask(int channel, uint64_t id, const struct required_rights *required,
                             const char *shown, struct error *error);
void question_withdraw(int channel, uint64_t id);

enum answer { ANSWER_NO, ANSWER_ONCE, ANSWER_ALWAYS };

/* Takes the proxy's message, or NULL if it has gone. For ANSWER_NO, `error` tells the agent why. */
enum answer question_read_answer(const cJSON *message, const struct required_rights *required,
                                 struct error *error);
