/* The proxy's share of a run's limits: it counts tokens, and logs each limit that is hit. */
#pragma once

#include "lib/wire/token_usage.h"
#include "proxy/session/session.h"

/* Where dsh reports, in the header TOOL_LIMIT_HEADER, that it has refused a tool call. See
 * launcher/dsh/plugins/tool-limits.mjs. */
#define TOOL_LIMIT_PATH "/tool-limit"
#define TOOL_LIMIT_HEADER "limit"

/* Logs only the first thousand, since they come from the box. */
void run_limits_log_tool(struct server *server, struct cursor text);
/* Logs what the limiter has done. The agent gets it with the result of its command. */
void run_limits_tell_agent(struct server *server, const char *name, struct cursor text);

/* Logs a call to a model. `model` may be NULL, and so may `usage` where the host reported none. */
void run_limits_spend(const struct session *session, const char *model, const struct token_usage *usage);
bool run_limits_are_out_of_tokens(const struct server *server);
