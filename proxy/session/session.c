#include "proxy/session/session.h"

#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/keys/placeholders.h"
#include "lib/net/timer.h"
#include "proxy/session/upstream_connect.h"
#include "proxy/session/upstream_pool.h"

static bool is_unlisted(struct decision decision)
{
    return decision.verdict == VERDICT_DENY && decision.reason == REASON_UNLISTED;
}

static bool may_want_result(const struct session *session)
{
    return session->from.source == SOURCE_DSH && !session->is_past_results
        && search_results_are_on(&session->server->search_results, &session->target);
}

static struct decision decide(const struct session *session)
{
    const struct server *server = session->server;
    struct decision decision = policy_decide(server->policy, &session->target.host, session->target.port);

    if (session->from.is_offline && decision.verdict != VERDICT_TRAP)
        return (struct decision){VERDICT_DENY, REASON_OFFLINE};
    if (!is_unlisted(decision))
        return decision;
    if (server->settings.replaced && server->settings.replaced->count
        && name_matches_any(session->target.host.name, (const char *const *)server->settings.replaced->items))
        return (struct decision){VERDICT_DENY, REASON_PUBLIC_REGISTRY};
    if (session->was_granted)
        return (struct decision){VERDICT_ALLOW, REASON_ASKED};
    decision = questions_recall(server->questions, &session->target, decision);
    if (is_unlisted(decision) && may_want_result(session)
        && (server->search_results.are_granted || policy_allows_search_results(server->policy)))
        return (struct decision){VERDICT_ALLOW, REASON_SEARCH_RESULT};
    return decision;
}

static void set_refusal(struct session *session, struct explanation refusal)
{
    free(session->refusal);
    session->refusal = memcpy(allocate(sizeof refusal), &refusal, sizeof refusal);
    stream_free(session->upstream);
    session->upstream = NULL;
}

static void write_close(const struct session *session)
{
    log_close(session->server->log, session->id, session->traffic.sent, session->traffic.received,
              clock_ms() - session->started_ms,
              session->verdict == VERDICT_ALLOW && session->refusal ? session->refusal->message.text : NULL);
    timer_fire(session->server->log_turn);
}

/* The last verdict of an id counts, so bytes that were exchanged would pass for the refused host's. */
static void leave_traffic_behind(struct session *session, struct log_verdict *record)
{
    if (!session->traffic.sent && !session->traffic.received)
        return;
    write_close(session);
    record->continues = session->id;
    record->was_relayed = session->is_relayed;
    session->id = ++session->server->last_id;
    session->started_ms = clock_ms();
    session->traffic = (struct traffic){0};
}

static void take_verdict(struct session *session, struct decision decision, const char *subject)
{
    session->verdict = decision.verdict;
    session->reason = decision.reason;
    session->is_past_results |= decision.reason != REASON_SEARCH_RESULT;
    if (decision.verdict != VERDICT_ALLOW)
        set_refusal(session, explain(session->server, &session->target, decision.reason, subject));
}

/* A refusal is in the log before it takes effect. So is an `allow`, whose only effect waits for is_logged().
 */
static void pass_verdict(struct session *session, struct decision decision, struct log_verdict record,
                         const char *subject)
{
    leave_traffic_behind(session, &record);
    record.id = session->id;
    record.source = session->from.source;
    record.verdict = decision.verdict;
    record.host = session->target.host.name;
    record.port = session->target.port;
    record.reason = decision.reason;
    record.rule = decision.rule ? decision.rule->text : NULL;
    record.via = record.via ? record.via : session->via;
    if (decision.verdict == VERDICT_ALLOW) {
        session->ticket = log_hold_allowed(session->server->log, &record);
        timer_fire(session->server->log_turn);
    } else {
        BEST_EFFORT(log_connect(session->server->log, &record));
    }
    take_verdict(session, decision, subject ? subject : record.rule);
}

static bool is_logged(void *owner)
{
    struct session *session = owner;

    if (session->ticket && !log_settle(session->server->log, session->ticket)) {
        pass_verdict(session, (struct decision){VERDICT_DENY, REASON_LOG_FAILED}, (struct log_verdict){0},
                     NULL);
        return false;
    }
    session->ticket = 0;
    return true;
}

static void on_reply(void *owner, enum reply reply)
{
    struct session *session = owner;

    session->was_granted = reply == REPLY_ONCE;
    pass_verdict(session,
                 reply == REPLY_NONE ? (struct decision){VERDICT_DENY, REASON_UNANSWERED} : decide(session),
                 (struct log_verdict){0}, NULL);
    timer_fire(session->change);
}

static void decide_or_ask(struct session *session)
{
    struct decision decision = decide(session);

    session->waiter.may_want_result = may_want_result(session);
    if (!(is_unlisted(decision) && session->server->settings.asks
          && questions_wait(session->server->questions, &session->target, &session->waiter)))
        pass_verdict(session, decision, (struct log_verdict){0}, NULL);
}

void session_leave_results(struct session *session)
{
    session->is_past_results = true;
    decide_or_ask(session);
}

struct session *session_begin(struct server *server, struct provenance from, const struct endpoint *target,
                              const char *via, struct event *change)
{
    struct session *session = allocate(sizeof *session);

    *session = (struct session){server,
                                ++server->last_id,
                                clock_ms(),
                                .target = *target,
                                via,
                                .from = from,
                                .waiter = {.on_reply = on_reply, .owner = session},
                                .change = change};

    decide_or_ask(session);
    return session;
}

bool session_is_under_current_rules(const struct session *session)
{
    return session->reload_count == session->server->reload_count;
}

void session_use_upstream(struct session *session)
{
    session->good_until = 0;
    session->has_spent_fetch = false;
}

/* A request that crosses the host's close is lost, so we give up before the host does. */
void session_rest_upstream(struct session *session, unsigned seconds)
{
    session->good_until =
        time(NULL) + (seconds && seconds <= UPSTREAM_IDLE_SECONDS ? seconds - 1 : UPSTREAM_IDLE_SECONDS);
}

void session_note_sign_in(struct session *session)
{
    session->is_signed_in = true;
}

static void leave_upstream(struct session *session)
{
    if (session->upstream && !session->refusal && !session->is_signed_in
        && session_is_under_current_rules(session))
        upstream_pool_put(session->server->upstream_pool,
                          (struct idle_upstream){session->upstream, session->target, session->from.source,
                                                 session->address, session->good_until});
    else
        stream_free(session->upstream);
}

void session_end(struct session *session)
{
    if (!session)
        return;
    if (session->waiter.is_waiting)
        pass_verdict(session, (struct decision){VERDICT_DENY, REASON_UNANSWERED}, (struct log_verdict){0},
                     NULL);
    questions_stop_waiting(&session->waiter);
    upstream_connect_free(session->connector);
    leave_upstream(session);
    write_close(session);
    free(session->refusal);
    free(session);
}

bool session_is_busy(const struct session *session)
{
    return session->waiter.is_waiting || session->connector;
}

static bool approve_aliases(struct session *session, const struct strings *aliases)
{
    for (size_t i = 0; i < aliases->count; i++) {
        struct decision decision =
            policy_decide_name(session->server->policy, cursor_of(aliases->items[i]), session->target.port);

        if (decision.verdict == VERDICT_TRAP) {
            pass_verdict(session, decision, (struct log_verdict){.via = "alias", .alias = aliases->items[i]},
                         NULL);
            return false;
        }
    }
    return true;
}

static bool approve_address(struct session *session, const struct address *address, uint16_t port)
{
    struct decision decision = decide(session);
    char text[INET6_ADDRSTRLEN];

    if (decision.verdict == VERDICT_ALLOW && session->hop == HOP_DIRECT)
        decision = policy_decide_address(session->server->policy, decision, &session->target, address);
    if (decision.verdict == VERDICT_ALLOW && server_is_own(session->server, address, port))
        decision = (struct decision){VERDICT_DENY, REASON_OWN_PORT};
    if (decision.verdict == VERDICT_ALLOW)
        return true;
    address_format(address, text);
    pass_verdict(session, decision, (struct log_verdict){.address = text},
                 decision.rule && decision.rule->verdict != VERDICT_ALLOW ? NULL : text);
    return false;
}

static bool approve(void *owner, const struct resolution *resolution, uint16_t port)
{
    struct session *session = owner;
    bool is_approved = approve_aliases(session, &resolution->aliases);

    for (size_t i = 0; is_approved && i < resolution->addresses.count; i++)
        is_approved = approve_address(session, &resolution->addresses.items[i], port);
    return is_approved;
}

void session_fail(struct session *session, unsigned status, const char *cause)
{
    struct explanation refusal = {status};

    fail(&refusal.message, "%s is allowed, but cannot be reached: %s", session->target.host.name, cause);
    set_refusal(session, refusal);
}

static void stop_reaching(struct session *session)
{
    upstream_connect_free(session->connector);
    session->connector = NULL;
}

static void set_upstream(struct session *session, struct stream *stream, const struct address *address)
{
    session->upstream = stream;
    session->is_connected = true;
    session->address = *address;
    session->traffic.received += stream_input(stream).size;
    stream_count_into(stream, &session->traffic);
}

static void on_upstream_connect_done(void *owner, struct stream *stream, const struct address *address,
                                     unsigned status, const char *failure)
{
    struct session *session = owner;

    stop_reaching(session);
    if (status == 503) {
        session_overrule(session, REASON_OVERLOADED, failure);
    } else if (failure) {
        session_fail(session, status, failure);
    } else if (stream) {
        set_upstream(session, stream, address);
        session_rest_upstream(session, 0);
    }
    timer_fire(session->change);
}

/* Returns false if the pool has nothing. It holds only what was dialled under these rules, so the way to the
 * host is the same, and so are the verdicts on its address and aliases. */
static bool reach_through_pool(struct session *session)
{
    struct idle_upstream idle =
        upstream_pool_take(session->server->upstream_pool, &session->target, session->from.source);

    if (!idle.stream)
        return false;
    if (is_logged(session)) {
        set_upstream(session, idle.stream, &idle.address);
        session->good_until = idle.good_until;
    } else {
        stream_free(idle.stream);
    }
    timer_fire(session->change);
    return true;
}

void session_reach(struct session *session, enum purpose purpose)
{
    bool for_plain_http = purpose == PURPOSE_PLAIN_HTTP;
    struct server *server = session->server;
    const struct rule *rule = decide(session).rule;
    const struct endpoint *proxy = server_company_proxy(server);
    struct upstream_connect_plan plan = {session->target,          NULL,   is_logged, approve,
                                         on_upstream_connect_done, session};

    session->hop = HOP_DIRECT;
    session->is_connected = false;
    if (rule && rule->detour) {
        session->hop = HOP_DETOUR;
        plan.first_hop = *rule->detour;
    } else if (proxy && policy_uses_proxy(server->policy, &session->target)) {
        session->hop = for_plain_http ? HOP_PROXY_HTTP : HOP_PROXY_TUNNEL;
        plan.first_hop = *proxy;
        plan.beyond = for_plain_http ? NULL : &session->target;
    }
    session->reload_count = server->reload_count;
    if (purpose != PURPOSE_TLS || !reach_through_pool(session))
        session->connector = upstream_connect_start(server, &plan);
}

void session_check_name(struct session *session, const struct host *name, const char *via)
{
    struct decision decision = policy_decide(session->server->policy, name, session->target.port);
    struct host asked = session->target.host;

    if (decision.verdict != VERDICT_TRAP || host_equals(name, &asked))
        return;
    questions_stop_waiting(&session->waiter);
    stop_reaching(session);
    session->target.host = *name;
    pass_verdict(session, decision, (struct log_verdict){.via = via, .asked = asked.name}, NULL);
}

void session_overrule(struct session *session, enum reason reason, const char *subject)
{
    struct decision decision = {VERDICT_DENY, reason};

    if (session->verdict == VERDICT_DENY)
        return;
    if (session->verdict == VERDICT_TRAP)
        decision = (struct decision){VERDICT_TRAP, session->reason};
    stop_reaching(session);
    pass_verdict(session, decision,
                 (struct log_verdict){.detail = subject, .repeats = session->verdict == VERDICT_TRAP},
                 subject);
}

bool session_reconsider(struct session *session)
{
    if (session->verdict != VERDICT_ALLOW || session->waiter.is_waiting)
        return true;

    struct decision decision = decide(session);
    if (decision.verdict == VERDICT_ALLOW)
        return !session->is_connected || session->hop != HOP_DIRECT
            || approve_address(session, &session->address, session->target.port);
    pass_verdict(session, decision, (struct log_verdict){.detail = "closed because the rules changed"}, NULL);
    return false;
}

char *session_placeholder(const struct session *session, const char *key_name)
{
    const char *secret = session->server->settings.secret;

    return session->from.source == SOURCE_COMMAND ? secret_command_placeholder(secret, key_name)
                                                  : secret_placeholder(secret, key_name);
}

const struct binding *session_binding(const struct session *session)
{
    return policy_binding(session->server->policy, &session->target.host, session->target.port);
}

bool session_is_to(const struct session *session, const struct host *host)
{
    return host_equals(host, &session->target.host)
        || (host_is_loopback(host) && host_is_loopback(&session->target.host));
}

bool session_ends_on_loopback(const struct session *session)
{
    return (session->hop == HOP_DIRECT || session->hop == HOP_DETOUR)
        && address_scope(&session->address) == SCOPE_LOOPBACK;
}
