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

bool run_limits_are_out_of_tokens(const struct server *server)
{
    return server->limits.tokens && server->limits.tokens_used >= server->limits.tokens;
}

void run_limits_spend(const struct session *session, const char *model, const struct token_usage *usage)
{
    struct server *server = session->server;
    bool was_out = run_limits_are_out_of_tokens(server);
    struct text text = {0};

    log_usage(server->log,
              &(struct log_verdict){session->id, .host = session->target.host.name, session->target.port,
                                    .source = session->from.source},
              model, usage);
    server->limits.tokens_used += usage ? usage->input + usage->output : 0;
    if (was_out || !run_limits_are_out_of_tokens(server))
        return;
    text_add(&text, "tokens=");
    text_add_number(&text, server->limits.tokens);
    text_add(&text, ": ");
    wording_add_number(&text, server->limits.tokens_used);
    text_add(&text, " were used, so further calls to a model were refused");
    log_limit(server->log, "tokens", text_cursor(&text));
    text_free(&text);
}
