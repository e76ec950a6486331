#include "proxy/session/run_limits.h"

#include "lib/log/wording.h"

enum { RECORD_LIMIT = 1000, NOTE_LIMIT = 16 };

void run_limits_log_tool(struct server *server, struct cursor text)
{
    if (server->limits.records++ < RECORD_LIMIT)
        log_limit(server->log, "tool_calls", text);
}

void run_limits_tell_agent(struct server *server, const char *name, struct cursor text)
{
    log_limit(server->log, name, text);
    if (server->refusal_notes.count < NOTE_LIMIT)
        strings_printf(&server->refusal_notes, "The run hit its limit on %.*s. Only the user can raise it.",
                       CURSOR_FORMAT(text));
}

/* Logs the first time that it is so. */
static bool is_out_of_tokens(struct server *server, uint64_t under_way)
{
    uint64_t used = server->limits.tokens_used + under_way,
             estimated = server->limits.tokens_estimated + under_way;
    struct text text = {0};

    if (!server->limits.tokens || used < server->limits.tokens)
        return false;
    if (server->limits.has_logged_tokens)
        return true;
    server->limits.has_logged_tokens = true;
    text_add(&text, "tokens=");
    text_add_number(&text, server->limits.tokens);
    text_add(&text, ": ");
    wording_add_number(&text, used);
    text_add(&text, " were used, ");
    if (estimated) {
        wording_add_number(&text, estimated);
        text_add(&text, " of them by our estimate, ");
    }
    text_add(&text, "so further calls to a model were refused");
    log_limit(server->log, "tokens", text_cursor(&text));
    text_free(&text);
    return true;
}

bool run_limits_begin_call(struct server *server, uint64_t expected)
{
    if (is_out_of_tokens(server, server->limits.tokens_under_way))
        return false;
    server->limits.tokens_under_way += expected;
    return true;
}

void run_limits_end_call(const struct session *session, uint64_t expected, const char *model,
                         const struct token_usage *usage)
{
    struct server *server = session->server;

    server->limits.tokens_under_way -= expected;
    if (!usage)
        return;
    log_usage(server->log,
              &(struct log_verdict){session->id, .host = session->target.host.name, session->target.port,
                                    .source = session->from.source},
              model, usage);
    server->limits.tokens_used += usage->input + usage->output + usage->estimated;
    server->limits.tokens_estimated += usage->estimated;
    is_out_of_tokens(server, 0);
}
