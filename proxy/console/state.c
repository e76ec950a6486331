/* The server as a page sees it: the run, the questions that wait, the open connections, and new records. */
#include "proxy/console/service.h"

#include "lib/base/clock.h"
#include "lib/base/suggestion.h"
#include "lib/log/member.h"
#include "lib/policy/advice.h"
#include "proxy/connection/connection.h"

/* The rest show their bytes when they close. */
enum { OPEN_CONNECTION_LIMIT = 256 };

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
    member_add_flag(json, "asks", settings->asks);
    member_add_flag(json, "editable", console->writer);
    member_add_flag(json, "has_ended", console->has_ended);
    member_add_whole(json, "review", cursor_of(suggest("review", NULL, NULL).text));
}

static void add_approval_request(const struct approval_request *request, struct text *json)
{
    member_add_string(json, "action", request->action);
    member_add_string(json, "subject", request->subject);
    member_add_string(json, "always", request->always);
    member_add_whole(json, "command", cursor_of(request->command));
}

static void add_host(const struct console *console, const struct question *question, struct text *json)
{
    struct pattern pattern = {REACH_HOST, question->target.host, question->target.port};
    uint64_t connections = 0;
    const struct waiter *waiter;
    enum reply reply;

    LIST_FOREACH (waiter, &question->waiters, link)
        connections++;
    member_add_string(json, "rule", question->rule);
    member_add_number(json, "connections", connections);
    member_add_string(json, "risk", advice_risk(console->shared_hosts, console->server->policy, &pattern));
    if (question->offers_results)
        member_add_flag(json, "offers_results", true);
    member_add_flag(json, "offers_read_only", question_offers(question, cursor_of("read_only"), &reply));
    member_add_flag(json, "is_local", host_is_loopback(&question->target.host));
}

static void add_question(const struct console *console, const struct question *question, struct text *json)
{
    uint64_t now = clock_ms();

    member_begin_item(json, "id", question->id);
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
        member_begin_item(json, "id", connection->session->id);
        member_add_number(json, "sent", connection->session->traffic.sent);
        member_add_number(json, "received", connection->session->traffic.received);
        text_add(json, "}");
    }
}

static void add_totals(struct console *console, struct text *json)
{
    const struct connection *connection;
    struct traffic open = {0};

    LIST_FOREACH (connection, &console->server->connections, link) {
        open.sent += connection->session ? connection->session->traffic.sent : 0;
        open.received += connection->session ? connection->session->traffic.received : 0;
    }
    overview_add_totals(&console->overview, console->server->log, open.sent, open.received, json);
}

static void add_answer(const struct server *server, const struct run_answer *answer, struct text *json)
{
    const struct rule *rule = policy_decide(server->policy, &answer->target.host, answer->target.port).rule;

    member_begin_item(json, "port", answer->target.port);
    member_add_string(json, "rule", answer->rule);
    member_add_string(json, "verdict", answer->reply == REPLY_DENY ? "deny" : "allow");
    if (rule && answer->reply != REPLY_RESULTS)
        member_add_string(json, "overruled_by", rule->text);
    text_add(json, "}");
}

bool state_is_moving(const struct server *server)
{
    const struct connection *connection = LIST_FIRST(&server->connections);

    while (connection && !connection->session)
        connection = LIST_NEXT(connection, link);
    return connection || questions_first(server->questions);
}

bool state_add_json(struct console *console, uint64_t from, struct text *json)
{
    bool has_gap;
    struct cursor records = history_read(&console->history, &from, &has_gap);

    text_add(json, "{\"version\":");
    text_add_number(json, console->version);
    add_run(console, json);
    add_totals(console, json);
    overview_add_lists(&console->overview, console->server, json);
    text_add(json, ",\"questions\":[");
    for (struct question *open = questions_first(console->server->questions); open;
         open = TAILQ_NEXT(open, link))
        add_question(console, open, json);
    text_add(json, "],\"answers\":[");
    for (const struct run_answer *answer = questions_first_answer(console->server->questions); answer;
         answer = TAILQ_NEXT(answer, link))
        add_answer(console->server, answer, json);
    text_add(json, "],\"open\":[");
    add_open_connections(console->server, json);
    text_add(json, "],\"records\":[");
    text_add_bytes(json, records);
    text_add(json, "]");
    member_add_number(json, "next", from);
    member_add_flag(json, "has_gap", has_gap);
    member_add_flag(json, "has_more", from < console->history.end);
    text_add(json, "}\n");
    return console->has_ended && from == console->history.end;
}
