#include "proxy/console/overview.h"

#include "lib/base/memory.h"
#include "lib/log/member.h"
#include "proxy/session/questions.h"

/* The rows that one rule would cure. */
struct refused_host {
    char rule[PATTERN_TEXT_SIZE];
    enum reason reason;
    uint64_t count;
};

void overview_add(struct overview *overview, struct cursor line)
{
    static const struct log_file file = {.path = ""};

    if (!record_parse(&overview->record, line))
        return;
    tally_add(&overview->tally, &overview->record);
    if (overview->record.verdict == VERDICT_TRAP)
        details_add(&overview->details, &file, &overview->record);
}

void overview_add_totals(struct overview *overview, struct log *log, uint64_t sent, uint64_t received,
                         struct text *json)
{
    const struct tally_figures *figures = &overview->tally.figures;
    const struct tally_total *totals = overview->tally.totals;
    struct text unwritten = {0};

    log_add_unwritten(log, &unwritten);
    tally_set_unwritten(&overview->tally, text_cursor(&unwritten));
    tally_finish(&overview->tally);
    text_free(&unwritten);

    text_add(json, ",\"totals\":{\"allow\":");
    text_add_number(json, figures->allowed);
    member_add_number(json, "failed", figures->failed);
    member_add_number(json, "deny", figures->refused);
    member_add_number(json, "trap", figures->deepseek + figures->trapped);
    member_add_number(json, "sent", figures->sent + sent);
    member_add_number(json, "received", figures->received + received);
    text_add(json, "}");
    member_add_number(json, "unnamed_refused",
                      totals[OUTCOME_REFUSED].unnamed + totals[OUTCOME_DIRECT].unnamed);
}

/* Whether a rule is what the host still lacks, and which. Only one that names the port outranks one that
 * does. */
static bool find_cure(const struct server *server, const struct tally_row *row, struct refused_host *host)
{
    struct endpoint target = {.port = row->port};

    if ((row->outcome != OUTCOME_REFUSED && row->outcome != OUTCOME_DIRECT) || !row->attempts
        || !tally_row_lacked_rule(row) || !host_parse(cursor_of(row->host), &target.host, NULL))
        return false;
    host->reason = reason_named(row->reason);
    host->count = row->attempts;

    struct decision now = policy_decide(server->policy, &target.host, target.port);
    if (now.rule && now.rule->port)
        endpoint_format(&target, host->rule);
    else
        pattern_suggest(&target, host->rule);
    if (host->reason == REASON_PRIVATE)
        return !now.rule || (now.verdict == VERDICT_ALLOW && !now.rule->is_private && !now.rule->detour);
    return !now.rule && questions_recall(server->questions, &target, now).verdict != VERDICT_ALLOW;
}

static void add_refused_host(const struct server *server, const struct refused_host *host, struct text *json)
{
    bool is_private = host->reason == REASON_PRIVATE;
    struct suggestion_scope scope = server_scope(server);
    struct text command = {0};

    suggestion_add(&command, &scope, "allow", host->rule, is_private ? "--private" : NULL);
    member_begin_item(json, "count", host->count);
    member_add_string(json, "rule", host->rule);
    member_add_string(json, "reason", reason_name(host->reason));
    member_add_whole(json, "command", text_cursor(&command));
    text_add(json, "}");
    text_free(&command);
}

/* In the order of their first attempts, so that no button moves. */
static void add_refused(const struct tally *tally, const struct server *server, struct text *json)
{
    struct refused_host *hosts = allocate((OVERVIEW_ITEM_LIMIT + 1) * sizeof *hosts), found;
    struct refused_host *others = &hosts[OVERVIEW_ITEM_LIMIT];
    struct table by_rule = {0};
    size_t count = 0;

    for (size_t i = 0; i < tally->by_key.count; i++) {
        if (!find_cure(server, tally->arrivals[i], &found))
            continue;

        void **place = table_place(&by_rule, cursor_of(found.rule));
        struct refused_host *host = *place;
        if (!host)
            host = *place = count < OVERVIEW_ITEM_LIMIT ? &hosts[count++] : others;
        found.count += host->count;
        if (host->reason == REASON_PRIVATE)
            host->count = found.count;
        else
            *host = found;
    }
    text_add(json, ",\"refused\":[");
    for (size_t i = 0; i < count; i++)
        add_refused_host(server, &hosts[i], json);
    text_add(json, "]");
    member_add_number(json, "more_refused", by_rule.count - count);
    table_free(&by_rule, NULL);
    free(hosts);
}

static void begin_trapped(struct cursor host, uint64_t port, uint64_t count, struct text *json)
{
    member_begin_item(json, "count", count);
    member_add_bytes(json, "host", host);
    member_add_number(json, "port", port);
}

static void add_request(const struct example *example, struct text *json)
{
    begin_trapped(example->record.host, example->record.port, example->count, json);
    member_add_bytes(json, "method", example->record.method);
    member_add_bytes(json, "path", example->record.path);
    member_add_number(json, "total_bytes", example->total_bytes);
    member_add_number(json, "largest_bytes", example->largest_bytes);
    member_add_whole_list(json, "fields", &example->fields);
    member_add_whole_list(json, "headers", &example->headers);
    text_add(json, "}");
}

/* Requests, and then attempts that sent none. Each has its own limit. Returns how many it leaves out. */
static uint64_t add_trapped(const struct overview *overview, bool is_deepseek, struct text *json)
{
    const struct examples *requests = is_deepseek ? &overview->details.deepseek : &overview->details.trapped;
    uint64_t more = requests->left_out;

    for (size_t i = 0; i < requests->count; i++) {
        if (i < OVERVIEW_ITEM_LIMIT)
            add_request(requests->items[i], json);
        else
            more += requests->items[i]->count;
    }
    for (size_t i = 0, shown = 0; i < overview->tally.by_key.count; i++) {
        const struct tally_row *row = overview->tally.arrivals[i];

        if (row->outcome != OUTCOME_TRAPPED || row->is_deepseek != is_deepseek || !row->attempts
            || (row->requests && !row->is_rest))
            continue;
        if (row->is_rest || shown++ >= OVERVIEW_ITEM_LIMIT) {
            more += row->attempts > row->requests ? row->attempts - row->requests : 0;
            continue;
        }
        begin_trapped(cursor_of(row->host), row->port, row->attempts, json);
        member_add_string(json, "detail", row->detail);
        text_add(json, "}");
    }
    return more;
}

void overview_add_lists(const struct overview *overview, const struct server *server, struct text *json)
{
    add_refused(&overview->tally, server, json);
    text_add(json, ",\"trapped\":[");

    uint64_t more_deepseek = add_trapped(overview, true, json);
    uint64_t more = add_trapped(overview, false, json);
    text_add(json, "]");
    member_add_number(json, "more_trapped", more_deepseek + more);
    member_add_number(json, "more_deepseek", more_deepseek);
    text_add(json, ",\"tokens\":");
    spending_add_models_json(&overview->tally.spending, json);
    text_add(json, ",\"limits_hit\":");
    spending_add_hits_json(&overview->tally.spending, json);
}

void overview_free(struct overview *overview)
{
    tally_free(&overview->tally);
    details_free(&overview->details);
    record_free(&overview->record);
}
