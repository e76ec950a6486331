#include "launcher/checks/egress/attempt.h"

static struct pattern target_of(struct cursor name, uint16_t port)
{
    struct pattern target = {REACH_HOST, .port = port};
    struct cursor label;

    while (!host_parse(name, &target.host, NULL) || (target.reach != REACH_HOST && target.host.is_address)) {
        if (!cursor_take_until(&name, ".", &label))
            return (struct pattern){REACH_ALL, .port = port};
        target.reach = REACH_SUBDOMAINS;
    }
    return target;
}

static struct attempt attempt_at(struct cursor name, const struct record *record, const struct policy *policy)
{
    struct attempt attempt = {target_of(name, (uint16_t)record->port)};

    attempt.alias = attempt.target;
    attempt.is_trapped = attempt_is_nameless(&attempt)
        ? record->event == EVENT_OMITTED
        : policy_decide(policy, &attempt.target.host, attempt.target.port).verdict == VERDICT_TRAP;
    return attempt;
}

/* A connection to one host may name another, in its TLS hello or its Host header. That name is the `detail`
 * of the refusal, which an `omitted` record lacks. */
static bool names_second_host(const struct record *record)
{
    struct host host;

    return (cursor_equals(record->reason, "sni") || cursor_equals(record->reason, "host"))
        && (record->event == EVENT_OMITTED || host_parse(record->detail, &host, NULL));
}

size_t attempts_in(const struct record *record, const struct policy *policy,
                   struct attempt attempts[ATTEMPTS_IN_A_RECORD])
{
    enum record_event event = record->event == EVENT_OMITTED ? record->omitted_event : record->event;

    if (event != EVENT_CONNECT && event != EVENT_REQUEST && event != EVENT_DNS && event != EVENT_DIRECT)
        return 0;
    if (cursor_equals(record->protocol, "listen"))
        return 0;
    attempts[0] = attempt_at(record->host, record, policy);
    attempts[0].is_trapped |= record->verdict == VERDICT_TRAP;
    if (record->alias.size)
        attempts[0].alias = target_of(record->alias, (uint16_t)record->port);
    if (!record->asked.size && !names_second_host(record))
        return 1;
    attempts[1] = attempt_at(record->asked.size ? record->asked : record->detail, record, policy);
    return 2;
}

bool attempt_is_nameless(const struct attempt *attempt)
{
    return attempt->target.reach == REACH_ALL;
}

static bool covers(const struct pattern *entry, const struct pattern *target)
{
    if (target->reach == REACH_HOST || entry->reach == REACH_ALL)
        return pattern_matches(entry, &target->host, target->port);
    return target->reach == REACH_SUBDOMAINS && entry->reach != REACH_HOST
        && pattern_matches(&(struct pattern){REACH_DOMAIN, entry->host, entry->port}, &target->host,
                           target->port);
}

bool attempt_is_to(const struct attempt *attempt, const struct pattern *entry)
{
    return (attempt->target.port || !entry->port)
        && (covers(entry, &attempt->target) || covers(entry, &attempt->alias));
}

bool attempt_is_permitted_by(const struct attempt *attempt, const struct pattern *entry)
{
    return covers(entry, &attempt->target);
}
