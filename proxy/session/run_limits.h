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

/* False if the run is out of tokens. Else the call counts as `expected` tokens while it is under way, so that
 * calls which never end cannot pile up. */
bool run_limits_begin_call(struct server *server, uint64_t expected);
/* Once for each that began. `usage` is NULL if it cost nothing, and is logged otherwise. `model` may be NULL.
 */
void run_limits_end_call(const struct session *session, uint64_t expected, const char *model,
                         const struct token_usage *usage);
