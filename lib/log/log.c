#include "lib/log/log.h"

#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/log/chain.h"
#include "lib/log/flood.h"
#include "lib/log/member.h"
#include "lib/log/record.h"

#ifdef __APPLE__
#define PLATFORM "macos"
#else
#define PLATFORM "linux"
#endif

/* What the chain adds to a record, and the `close` that follows it, roughly. */
enum { RECORD_OVERHEAD = 320 };

struct log {
    struct chain *chain;
    struct text start, members;
    size_t start_before_rules;
    struct flood flood;
    struct text *unwritten;
    void (*watch)(void *owner, enum source source, const struct refused_attempt *attempt);
    void *watcher;
    struct table connections; /* the open ones, by id: one of the marks below */
};

/* What the log last said of a connection; only the addresses matter. */
static char said_allowed, said_refused, said_nothing;

static struct cursor id_key(const uint64_t *id)
{
    return (struct cursor){(const char *)id, sizeof *id};
}

static void set_rules(struct log *log, const char *rules_hash)
{
    text_resize(&log->start, log->start_before_rules);
    member_add_string(&log->start, "rules", rules_hash);
}

static void log_free(struct log *log)
{
    flood_free(&log->flood);
    table_free(&log->connections, NULL);
    text_free(&log->start);
    text_free(&log->members);
    free(log);
}

struct log *log_open(const struct places *places, const struct log_run *run, struct error *error)
{
    struct log *log = allocate(sizeof *log);

    member_add_string(&log->start, "program", "airlock-proxy " AIRLOCK_VERSION);
    member_add_string(&log->start, "platform", PLATFORM);
    member_add_string(&log->start, "project", places->project);
    member_add_string(&log->start, "workspace", run->workspace);
    member_add_string(&log->start, "allowlist", run->allowlist);
    member_add_whole_list(&log->start, "sockets", run->sockets);
    member_add_string(&log->start, "ssh_agent", run->ssh_agent);
    member_add_string(&log->start, "model", run->model);
    member_add_string(&log->start, "company_proxy", run->company_proxy);
    if (run->company_proxy)
        text_add(&log->start, ",\"guards_off\":[\"alias\",\"address\"]");
    if (run->local_servers)
        text_add(&log->start, ",\"local_servers\":true");
    text_add(&log->start, ",\"needs_manifest\":true");
    log->unwritten = run->unwritten;
    log->start_before_rules = log->start.size;
    set_rules(log, run->rules_hash);
    log->chain = chain_open(places, run->path, &log->start, error);
    if (log->chain)
        return log;
    log_free(log);
    return NULL;
}

const char *log_path(const struct log *log)
{
    return chain_first_path(log->chain);
}

static struct text *begin(struct log *log)
{
    text_resize(&log->members, 0);
    return &log->members;
}

static bool write_omitted(void *owner, struct cursor subject, uint64_t count)
{
    struct log *log = owner;
    struct text *members = begin(log);

    text_add_bytes(members, subject);
    member_add_number(members, "count", count);
    return chain_append(log->chain, "omitted", text_cursor(members));
}

static void report_flood(struct log *log)
{
    if (log->flood.has_counts && flood_report_is_due(&log->flood, clock_ms()))
        flood_report(&log->flood, write_omitted, log);
}

static uint64_t hold(struct log *log, const char *event)
{
    uint64_t ticket = chain_hold(log->chain, event, text_cursor(&log->members));

    report_flood(log);
    return ticket;
}

bool log_settle(struct log *log, uint64_t ticket)
{
    return chain_settle(log->chain, ticket);
}

static bool append(struct log *log, const char *event)
{
    return log_settle(log, hold(log, event));
}

static void add_target(struct text *members, const struct log_verdict *about)
{
    member_add_string(members, "host", about->host);
    if (about->port)
        member_add_number(members, "port", about->port);
    member_add_string(members, "source", source_name(about->source));
    member_add_string(members, "reason", about->answer ? about->answer : reason_name(about->reason));
}

static bool fits_ration(struct log *log, enum flood_kind kind)
{
    return flood_spend(&log->flood, kind, log->members.size + RECORD_OVERHEAD, clock_ms());
}

/* Counts a record towards an `omitted` one. With `spares_first`, returns false instead for its host's first.
 */
static bool count(struct log *log, enum flood_kind kind, const char *event, const struct log_verdict *about,
                  bool spares_first)
{
    struct text subject = {0};

    member_add_string(&subject, "of", event);
    if (kind == FLOOD_DENIED || kind == FLOOD_TRAPPED)
        member_add_string(&subject, "verdict", verdict_name(about->verdict));

    /* However many names a flood has, what was meant for DeepSeek stays apart. */
    struct text others = {0};
    text_add_bytes(&others, text_cursor(&subject));
    if (about->reason == REASON_DEEPSEEK)
        member_add_string(&others, "reason", reason_name(about->reason));
    add_target(&subject, about);

    bool counted = flood_count(&log->flood, kind, text_cursor(&subject), text_cursor(&others), spares_first);
    text_free(&subject);
    text_free(&others);
    return counted;
}

/* Whether the record that has been begun is past its ration, and has been counted instead. */
static bool is_omitted(struct log *log, enum flood_kind kind, const char *event,
                       const struct log_verdict *about)
{
    if (fits_ration(log, kind) || !count(log, kind, event, about, true))
        return false;
    report_flood(log);
    return true;
}

static struct text *begin_verdict(struct log *log, const struct log_verdict *verdict)
{
    struct text *members = begin(log);

    member_add_number(members, "id", verdict->id);
    member_add_string(members, "verdict", verdict_name(verdict->verdict));
    add_target(members, verdict);
    member_add_string(members, "rule", verdict->rule);
    member_add_string(members, "via", verdict->via);
    member_add_string(members, "asked", verdict->asked);
    member_add_string(members, "alias", verdict->alias);
    member_add_string(members, "address", verdict->address);
    member_add_string(members, "detail", verdict->detail);
    if (verdict->continues)
        member_add_number(members, "continues", verdict->continues);
    if (verdict->was_relayed)
        text_add(members, ",\"was_relayed\":true");
    return members;
}

void log_watch_refusals(struct log *log,
                        void (*watch)(void *owner, enum source source, const struct refused_attempt *attempt),
                        void *owner)
{
    log->watch = watch;
    log->watcher = owner;
}

/* `protocol` is that of a direct attempt, or NULL. */
static void tell_watcher(const struct log *log, const struct log_verdict *about, const char *protocol)
{
    if (log->watch)
        log->watch(log->watcher, about->source,
                   &(struct refused_attempt){about->host, about->port, about->reason, about->rule,
                                             about->detail, protocol != NULL, protocol});
}

/* A refusal that overturns an `allow` is never omitted, or the log would end on the wrong verdict. */
static bool append_verdict(struct log *log, const char *event, const struct log_verdict *verdict)
{
    const char *said = table_get(&log->connections, id_key(&verdict->id));
    bool allows = verdict->verdict == VERDICT_ALLOW;
    enum flood_kind kind = verdict->verdict == VERDICT_TRAP ? FLOOD_TRAPPED : FLOOD_DENIED;

    if (!allows)
        tell_watcher(log, verdict, NULL);
    /* Counted, or written for a connection that was only counted, it would pass for a second attempt. */
    if (verdict->repeats)
        return said == &said_nothing || !fits_ration(log, kind) || append(log, event);
    if (!allows && said != &said_allowed && !verdict->continues && is_omitted(log, kind, event, verdict)) {
        if (!said && verdict->host)
            table_put(&log->connections, id_key(&verdict->id), &said_nothing);
        return true;
    }
    if (said || verdict->host)
        table_put(&log->connections, id_key(&verdict->id), allows ? &said_allowed : &said_refused);
    if (append(log, event))
        return true;
    if (!allows && (!said || said == &said_allowed))
        count(log, kind, "connect", verdict, false);
    return false;
}

bool log_connect(struct log *log, const struct log_verdict *verdict)
{
    begin_verdict(log, verdict);
    return append_verdict(log, "connect", verdict);
}

uint64_t log_hold_allowed(struct log *log, const struct log_verdict *verdict)
{
    begin_verdict(log, verdict);
    table_put(&log->connections, id_key(&verdict->id), &said_allowed);
    return hold(log, "connect");
}

bool log_request(struct log *log, const struct log_verdict *verdict, const struct log_request *request)
{
    struct text *members = begin_verdict(log, verdict);

    member_add_string(members, "method", request->method);
    if (request->path)
        member_add_bytes(members, "path", (struct cursor){request->path, strcspn(request->path, "?#")});
    member_add_list(members, "headers", request->headers);
    if (request->body_bytes || request->body_sha256)
        member_add_number(members, "body_bytes", request->body_bytes);
    member_add_string(members, "body_sha256", request->body_sha256);
    member_add_list(members, "fields", request->fields);
    member_add_string(members, "model", request->model);
    member_add_list(members, "models", request->other_models);
    if (request->may_reach_deepseek)
        text_add(members, ",\"may_reach_deepseek\":true");
    member_add_list(members, "secrets", request->secrets);
    member_add_string(members, "key", request->key);
    if (request->amends)
        text_add(members, ",\"amends\":true");
    return append_verdict(log, "request", verdict);
}

void log_close(struct log *log, uint64_t id, uint64_t sent, uint64_t received, uint64_t ms,
               const char *failure)
{
    if (table_remove(&log->connections, id_key(&id)) == &said_nothing)
        return;

    struct text *members = begin(log);
    member_add_number(members, "id", id);
    member_add_number(members, "sent", sent);
    member_add_number(members, "received", received);
    member_add_number(members, "ms", ms);
    member_add_string(members, "failure", failure);
    hold(log, "close");
}

void log_failed(struct log *log, uint64_t id, unsigned status, const char *failure)
{
    member_add_number(begin(log), "id", id);
    member_add_number(&log->members, "status", status);
    member_add_string(&log->members, "failure", failure);
    append(log, "failed");
}

void log_limit(struct log *log, const char *name, struct cursor detail)
{
    member_add_string(begin(log), "limit", name);
    member_add_bytes(&log->members, "detail", detail);
    append(log, "limit");
}

void log_usage(struct log *log, const struct log_verdict *about, const char *model,
               const struct token_usage *usage)
{
    struct text *members = begin(log);

    member_add_number(members, "id", about->id);
    add_target(members, about);
    member_add_string(members, "model", model);
    if (usage->input || usage->output) {
        member_add_number(members, "input_tokens", usage->input);
        member_add_number(members, "cached_tokens", usage->cached);
        member_add_number(members, "output_tokens", usage->output);
    } else {
        text_add(members, ",\"unreported\":true");
    }
    if (usage->estimated)
        member_add_number(members, "estimated_tokens", usage->estimated);
    append(log, "usage");
}

void log_verdict_note_trap(struct log_verdict *about, const struct policy *policy)
{
    struct decision decision = policy_decide_name(policy, cursor_of(about->host), about->port);

    if (decision.verdict == VERDICT_TRAP) {
        about->verdict = decision.verdict;
        about->reason = decision.reason;
        about->rule = decision.rule->text;
    }
}

/* For a lookup or a direct attempt. One for a trapped name draws on the ration of traps. */
static bool append_unless_omitted(struct log *log, enum flood_kind kind, const char *event,
                                  const struct log_verdict *about)
{
    kind = about->verdict == VERDICT_TRAP ? FLOOD_TRAPPED : kind;
    if (is_omitted(log, kind, event, about) || append(log, event))
        return true;
    count(log, kind, event, about, false);
    return false;
}

bool log_lookup(struct log *log, const struct log_verdict *about)
{
    add_target(begin(log), about);
    member_add_string(&log->members, "rule", about->rule);
    return append_unless_omitted(log, FLOOD_LOOKUPS, "dns", about);
}

bool log_direct_under_rule(struct log *log, const struct log_verdict *about, const char *protocol)
{
    tell_watcher(log, about, protocol ? protocol : "");
    add_target(begin(log), about);
    member_add_string(&log->members, "rule", about->rule);
    member_add_string(&log->members, "protocol", protocol);
    return append_unless_omitted(log, FLOOD_DIRECT, "direct", about);
}

bool log_direct(struct log *log, enum source source, const char *host, uint16_t port, const char *protocol)
{
    return log_direct_under_rule(log, &(struct log_verdict){.source = source, .host = host, .port = port},
                                 protocol);
}

void log_unread(struct log *log, enum source source, const char *event, uint64_t count)
{
    if (!count)
        return;
    member_add_string(begin(log), "of", event);
    add_target(&log->members, &(struct log_verdict){.source = source, .reason = REASON_UNREAD});
    member_add_number(&log->members, "count", count);
    append(log, "omitted");
}

void log_unwatched(struct log *log, const char *failure)
{
    member_add_string(begin(log), "failure", failure);
    append(log, "unwatched");
}

bool log_reload(struct log *log, const char *rules_hash, const char *failure)
{
    member_add_string(begin(log), "rules", rules_hash);
    member_add_string(&log->members, "failure", failure);

    bool written = append(log, "reload");
    if (written && !failure)
        set_rules(log, rules_hash);
    return written;
}

bool log_ask(struct log *log, const char *host, uint16_t port, const char *answer)
{
    add_target(begin(log), &(struct log_verdict){.host = host, .port = port});
    member_add_string(&log->members, "answer", answer);
    return append(log, "ask");
}

bool log_permission(struct log *log, const char *action, const char *subject, const char *answer)
{
    member_add_string(begin(log), "action", action);
    member_add_string(&log->members, "subject", subject);
    member_add_string(&log->members, "answer", answer);
    return (!record_answer_grants(cursor_of(answer))
            && is_omitted(log, FLOOD_PERMISSIONS, "ask", &(struct log_verdict){.answer = answer}))
        || append(log, "ask");
}

void log_observe(struct log *log, void (*observe)(void *owner, struct cursor line), void *owner)
{
    chain_observe(log->chain, observe, owner);
}

static bool add_unwritten(void *lines, struct cursor subject, uint64_t count)
{
    text_add(lines, "{\"event\":\"omitted\"");
    text_add_bytes(lines, subject);
    member_add_number(lines, "count", count);
    text_add(lines, "}\n");
    return false;
}

void log_add_unwritten(struct log *log, struct text *lines)
{
    if (log->flood.has_counts)
        flood_report(&log->flood, add_unwritten, lines);
}

bool log_rotate(struct log *log, struct error *error)
{
    flood_report(&log->flood, write_omitted, log);
    return chain_rotate(log->chain, error);
}

bool log_finish(struct log *log, struct error *error)
{
    flood_report(&log->flood, write_omitted, log);

    if (log->unwritten)
        log_add_unwritten(log, log->unwritten);

    bool sealed = chain_finish(log->chain, error);
    log_free(log);
    return sealed;
}
