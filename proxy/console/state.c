/* The server as a page sees it: the run, the questions that wait, the open connections, and new records. */
#include "proxy/console/service.h"

#include "lib/base/clock.h"
#include "lib/log/member.h"
#include "lib/policy/advice.h"
#include "proxy/connection/connection.h"

/* The rest show their bytes when they close. */
enum { OPEN_CONNECTION_LIMIT = 256 };

static void add_flag(struct text *json, const char *name, bool value)
{
    text_printf(json, ",\"%s\":%s", name, value ? "true" : "false");
}

static void begin_item(struct text *json)
{
    text_add(json, cursor_ends_with(text_cursor(json), "[") ? "" : ",");
}

static void add_run(const struct console *console, struct text *json)
{
    const struct server_settings *settings = &console->server->settings;

    member_add_string(json, "project", settings->places->project);
    member_add_string(json, "workspace", settings->run.workspace);
    member_add_string(json, "model", settings->run.model);
    member_add_string(json, "log", log_path(console->server->log));
    member_add_string(json, "allowlist", settings->rules.path);
    member_add_string(json, "rules", policy_hash(console->server->policy));
    member_add_number(json, "patience_ms", QUESTION_TIMEOUT_FACTOR * settings->timeout_ms);
    add_flag(json, "asks", settings->asks);
    add_flag(json, "editable", console->writer);
}

static void add_approval_request(const struct approval_request *request, struct text *json)
{
    member_add_string(json, "action", request->action);
    member_add_string(json, "subject", request->subject);
    member_add_string(json, "always", request->always);
    text_add(json, ",\"command\":");
    text_add_json(json, cursor_of(request->command));
}

static void add_host(const struct console *console, const struct question *question, struct text *json)
{
    struct pattern pattern = {REACH_HOST, question->target.host, question->target.port};
    uint64_t connections = 0;
    const struct waiter *waiter;

    LIST_FOREACH (waiter, &question->waiters, link)
        connections++;
    member_add_string(json, "rule", question->rule);
    member_add_number(json, "connections", connections);
    member_add_string(json, "risk", advice_risk(console->shared_hosts, console->server->policy, &pattern));
    if (question->offers_results)
        add_flag(json, "offers_results", true);
    add_flag(json, "is_local", host_is_loopback(&question->target.host));
}

static void add_question(const struct console *console, const struct question *question, struct text *json)
{
    uint64_t now = clock_ms();

    begin_item(json);
    text_add(json, "{\"id\":");
    text_add_number(json, question->id);
    member_add_number(json, "left_ms", question->deadline_ms > now ? question->deadline_ms - now : 0);
    if (question_is_approval(question))
        add_approval_request(&question->request, json);
    else
        add_host(console, question, json);
    text_add(json, "}");
}

static void add_open_connections(const struct server *server, struct text *json)
{
    const struct connection *connection = LIST_FIRST(&server->connections);

    for (size_t i = 0; connection && i < OPEN_CONNECTION_LIMIT;
         connection = LIST_NEXT(connection, link), i++) {
        if (!connection->session)
            continue;
        begin_item(json);
        text_add(json, "{\"id\":");
        text_add_number(json, connection->session->id);
        member_add_number(json, "sent", connection->session->traffic.sent);
        member_add_number(json, "received", connection->session->traffic.received);
        text_add(json, "}");
    }
}

bool state_is_moving(const struct server *server)
{
    const struct connection *connection = LIST_FIRST(&server->connections);

    while (connection && !connection->session)
        connection = LIST_NEXT(connection, link);
    return connection || questions_first(server->questions);
}

void state_add_json(const struct console *console, uint64_t from, struct text *json)
{
    bool has_gap;
    struct cursor records = history_read(&console->history, &from, &has_gap);

    text_add(json, "{\"version\":");
    text_add_number(json, console->version);
    add_run(console, json);
    text_add(json, ",\"questions\":[");
    for (struct question *open = questions_first(console->server->questions); open;
         open = TAILQ_NEXT(open, link))
        add_question(console, open, json);
    text_add(json, "],\"open\":[");
    add_open_connections(console->server, json);
    text_add(json, "],\"records\":[");
    text_add_bytes(json, records);
    text_add(json, "]");
    member_add_number(json, "next", from);
    add_flag(json, "has_gap", has_gap);
    add_flag(json, "has_more", from < console->history.end);
    text_add(json, "}\n");
}
