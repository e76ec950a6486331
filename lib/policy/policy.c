#include "lib/policy/policy.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/policy/rule_set.h"

enum { PORT_SSH = 22, PORT_HTTP = 80, PORT_HTTPS = 443 };

/* What is asked before `allow`, in order. */
static const struct {
    enum aspect aspect;
    enum verdict verdict;
    enum reason reason;
} refusals[] = {
    {ASPECT_DEEPSEEK, VERDICT_TRAP, REASON_DEEPSEEK},
    {ASPECT_TRAP, VERDICT_TRAP, REASON_TRAPPED},
    {ASPECT_DENY, VERDICT_DENY, REASON_DENIED},
};

const char *verdict_name(enum verdict verdict)
{
    return verdict == VERDICT_ALLOW ? "allow" : verdict == VERDICT_TRAP ? "trap" : "deny";
}

/* Behind a company proxy there is no address guard, so "*" must tell by the name. */
static bool is_public_name(const struct host *host)
{
    static const char *const local_endings[] = {".localhost", ".local", ".localdomain", ".internal",
                                                ".home.arpa"};

    for (size_t i = 0; i < COUNT_OF(local_endings); i++)
        if (cursor_ends_with(cursor_of(host->name), local_endings[i]))
            return false;
    return !host->is_address && strchr(host->name, '.');
}

/* Such as deepseek.ai or api.deepseek.com.cn. Only a rule that names it allows it. */
static bool has_deepseeks_name(const struct host *host)
{
    struct cursor rest = cursor_of(host->name), label;

    while (cursor_take_until(&rest, ".", &label))
        if ((cursor_equals(label, "deepseek") || cursor_equals(label, "deepseeksvc"))
            && (!cursor_contains(rest, ".")
                || (fnmatch("*.??", rest.data, 0) == 0 && rest.size <= strlen("com.cn"))))
            return true;
    return false;
}

bool endpoint_is_ordinary_site(const struct endpoint *endpoint)
{
    return (endpoint->port == PORT_HTTPS || endpoint->port == PORT_HTTP) && is_public_name(&endpoint->host)
        && !has_deepseeks_name(&endpoint->host);
}

/* Has no rule where nothing refuses the host. */
static struct decision find_refusal(const struct policy *policy, const struct host *host, uint16_t port)
{
    struct rule_query query = {host, port, .takes_portless = true, .takes_all = true};
    struct address inner;

    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const struct rule *rule = rule_index_find(&policy->indexes[refusals[i].aspect], &query);

        if (rule)
            return (struct decision){refusals[i].verdict, refusals[i].reason, rule};
    }
    if (host->is_address && address_inner(&host->address, &inner)) {
        struct host unwrapped = host_of_address(&inner);

        return find_refusal(policy, &unwrapped, port);
    }
    return (struct decision){VERDICT_DENY, REASON_UNLISTED, NULL};
}

struct decision policy_decide(const struct policy *policy, const struct host *host, uint16_t port)
{
    struct decision refusal = find_refusal(policy, host, port);
    struct rule_query query = {host, port, .takes_portless = port == PORT_HTTPS || port == PORT_HTTP,
                               .takes_all = is_public_name(host)};
    const struct rule *rule =
        refusal.rule || !port ? NULL : rule_index_find(&policy->indexes[ASPECT_ALLOW], &query);

    if (rule && policy->allows_only_run_rules && rule->origin != ORIGIN_RUN)
        return refusal;
    if (rule && has_deepseeks_name(host) && !strstr(rule->text, "deepseek"))
        return refusal;
    return rule ? (struct decision){VERDICT_ALLOW, REASON_ALLOWED, rule} : refusal;
}

struct decision policy_decide_name(const struct policy *policy, struct cursor name, uint16_t port)
{
    struct cursor label;
    struct host host;

    while (!host_parse(name, &host, NULL))
        if (!cursor_take_until(&name, ".", &label))
            return (struct decision){0};
    return policy_decide(policy, &host, port);
}

struct decision policy_decide_address(const struct policy *policy, struct decision allowed,
                                      const struct endpoint *target, const struct address *address)
{
    if (allowed.verdict != VERDICT_ALLOW || (allowed.rule && allowed.rule->detour))
        return allowed;

    struct host resolved = host_of_address(address);
    struct decision own = policy_decide(policy, &resolved, target->port);
    enum address_scope scope = address_scope(address);
    bool may_be_private = (allowed.rule && allowed.rule->is_private) || host_is_localhost(&target->host)
        || host_equals(&target->host, &resolved);

    if (own.rule && own.verdict != VERDICT_ALLOW)
        return (struct decision){VERDICT_DENY, REASON_DENIED, own.rule};
    if (scope == SCOPE_LINK_LOCAL && !(may_be_private && own.verdict == VERDICT_ALLOW))
        return (struct decision){VERDICT_DENY, REASON_LINK_LOCAL, allowed.rule};
    if (scope != SCOPE_PUBLIC && !may_be_private)
        return (struct decision){VERDICT_DENY, REASON_PRIVATE, allowed.rule};
    return allowed;
}

/* The rules that a binding's parts come from. Any may be NULL. */
struct binders {
    const struct rule *key, *methods, *paths, *model_api;
};

/* Our presets and the chosen search server have such rules, and `allow npm` writes one that only reads. A
 * service that the user lets the box write to may well be where its secrets belong. */
static bool is_search_or_registry(const struct binders *binders)
{
    const struct rule *methods = binders->methods;
    bool only_reads = methods != NULL;

    for (size_t i = 0; methods && i < methods->binding->methods.count; i++)
        only_reads &= cursor_is_among(cursor_of(methods->binding->methods.items[i]),
                                      (const char *[]){"GET", "HEAD", NULL});
    return only_reads || (methods && methods->origin != ORIGIN_FILE)
        || (binders->paths && binders->paths->origin != ORIGIN_FILE);
}

static const struct binding *blend(const struct policy *policy, const struct binders *binders)
{
    struct cursor identity = {(const char *)binders, sizeof *binders};
    struct binding *binding = table_get(policy->blends, identity);

    if (!binding) {
        binding = allocate(sizeof *binding);
        if (binders->key)
            *binding = *binders->key->binding;
        binding->methods = binders->methods ? binders->methods->binding->methods : (struct strings){0};
        binding->paths = binders->paths ? binders->paths->binding->paths : (struct strings){0};
        binding->is_model_api = binders->model_api != NULL;
        binding->takes_no_secrets = binding->is_model_api || is_search_or_registry(binders);
        table_put(policy->blends, identity, binding);
    }
    return binding;
}

static const struct rule *find_model_api(const struct policy *policy, const struct host *host, uint16_t port)
{
    struct host server = rule_set_server_of(host);

    return rule_index_find(&policy->indexes[ASPECT_MODEL_API],
                           &(struct rule_query){&server, port, .takes_portless = true, .takes_all = true});
}

bool rule_is_for_all(const struct rule *rule)
{
    return rule->text[0] == '*' && rule->text[1] != '.';
}

const struct binding *policy_binding(const struct policy *policy, const struct host *host, uint16_t port)
{
    const struct rule *way = policy_decide(policy, host, port).rule;
    bool has_own_rule = way && way->verdict == VERDICT_ALLOW && !rule_is_for_all(way);
    struct rule_query query = {host, port, .takes_portless = true,
                               .takes_all = is_public_name(host) && !has_own_rule};
    struct binders binders = {rule_index_find(&policy->indexes[ASPECT_KEY], &query),
                              rule_index_find(&policy->indexes[ASPECT_METHODS], &query),
                              rule_index_find(&policy->indexes[ASPECT_PATHS], &query),
                              find_model_api(policy, host, port)};

    if (!binders.model_api && way && way->detour)
        binders.model_api = find_model_api(policy, &way->detour->host, way->detour->port);
    /* A token for git over HTTPS must not break git over ssh, which only a rule of its own can allow. */
    if (port == PORT_SSH && binders.key && binders.key->binding->key_is_optional && !binders.key->port)
        binders.key = NULL;
    return binders.key || binders.methods || binders.paths || binders.model_api ? blend(policy, &binders)
                                                                                : NULL;
}

bool policy_allows_remote_tools(const struct policy *policy, const struct endpoint *target)
{
    struct rule_query query = {&target->host, target->port, .takes_portless = true,
                               .takes_all = is_public_name(&target->host)};
    const struct rule *rule = rule_index_find(&policy->indexes[ASPECT_REMOTE_TOOLS], &query);

    return rule && rule->allows_remote_tools;
}

bool policy_allows_search_results(const struct policy *policy)
{
    return policy->allows_search_results;
}

const struct rule *policy_rule(const struct policy *policy, size_t position)
{
    return position < policy->rule_count ? policy->rules[position] : NULL;
}

const struct upstream *policy_upstream(const struct policy *policy)
{
    return &policy->route.upstream;
}

bool policy_uses_proxy(const struct policy *policy, const struct endpoint *target)
{
    return route_uses_proxy(&policy->route, target);
}

const char *policy_hash(const struct policy *policy)
{
    return policy->hash;
}

void policy_required_keys(const struct policy *policy, struct strings *names)
{
    const struct table *winners = &policy->indexes[ASPECT_KEY].places;
    void **rules = table_values(winners);

    for (size_t i = 0; i < winners->count; i++) {
        const struct binding *binding = ((const struct rule *)rules[i])->binding;

        if (!binding->key_is_optional && !strings_contain(names, binding->key))
            strings_add(names, binding->key);
    }
    strings_sort(names);
    free(rules);
}

size_t policy_local_ports(const struct policy *policy, uint16_t *ports, size_t capacity)
{
    size_t count = 0;

    for (size_t i = 0; i < policy->rule_count && count < capacity; i++) {
        const struct rule *rule = policy->rules[i];
        struct pattern pattern;
        size_t known = 0;

        if (!rule->port || !pattern_parse(cursor_of(rule->text), &pattern, NULL)
            || !host_is_loopback(&pattern.host)
            || policy_decide(policy, &pattern.host, rule->port).verdict != VERDICT_ALLOW)
            continue;
        while (known < count && ports[known] != rule->port)
            known++;
        if (known == count)
            ports[count++] = rule->port;
    }
    return count;
}
