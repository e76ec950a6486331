#include "lib/policy/advice.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/embedded.h"

/* A name with a * in it is one that no exact rule can name, so it stands for every such subdomain. */
static struct host stand_in(const char *prefix, const char *name)
{
    struct host host = {0};

    return snprintf(host.name, sizeof host.name, "%s%s", prefix, name) < (int)sizeof host.name
        ? host
        : (struct host){0};
}

static const struct rule *overruling_at(const struct policy *policy, enum verdict verdict,
                                        const struct host *host, uint16_t port)
{
    struct decision decision = policy_decide(policy, host, port);
    bool is_earlier = decision.rule
        && (decision.rule->origin == ORIGIN_BUILT_IN
            || (decision.verdict != verdict && decision.verdict != VERDICT_ALLOW));

    return is_earlier && (verdict != VERDICT_TRAP || decision.verdict == VERDICT_TRAP) ? decision.rule : NULL;
}

static const struct rule *overruling_on_ports(const struct policy *policy, enum verdict verdict,
                                              const struct host *host, uint16_t port)
{
    if (port || verdict != VERDICT_ALLOW)
        return overruling_at(policy, verdict, host, port);
    return overruling_at(policy, verdict, host, 80) ? overruling_at(policy, verdict, host, 443) : NULL;
}

const struct rule *advice_overruling(const struct policy *policy, enum verdict verdict,
                                     const struct pattern *pattern)
{
    struct host below = stand_in("*.", pattern->reach == REACH_ALL ? "*" : pattern->host.name);

    if (pattern->reach == REACH_DOMAIN
        && !overruling_on_ports(policy, verdict, &pattern->host, pattern->port))
        return NULL;
    return overruling_on_ports(policy, verdict, pattern->reach == REACH_HOST ? &pattern->host : &below,
                               pattern->port);
}

struct yaml_node *advice_shared_hosts(void)
{
    const char *path = "allowlists/advice/shared-hosts.yaml";

    return yaml_parse(path, cursor_of(embedded_find(path)), NULL);
}

static bool opens(const struct pattern *pattern, const char *shared)
{
    const char *name = pattern->host.name, *star = strchr(shared, '*');

    if (star && star != shared && strncmp(shared, name, star - shared) == 0 && fnmatch(shared, name, 0) == 0)
        return true;
    if (pattern->reach == REACH_HOST)
        return strcmp(shared, name) == 0;

    struct host host = stand_in("", shared);
    return pattern_matches(pattern, &host, 0);
}

const char *advice_risk(const struct yaml_node *shared_hosts, const struct policy *policy,
                        const struct pattern *pattern)
{
    const struct binding *binding =
        policy_binding(policy, &pattern->host, pattern->port ? pattern->port : 443);

    if (pattern->reach == REACH_ALL)
        return "every public name";
    if (pattern->reach != REACH_HOST && !strchr(pattern->host.name, '.'))
        return "a whole top-level domain";
    if (pattern->reach == REACH_HOST && binding && binding->paths.count
        && !strings_contain(&binding->paths, "/*"))
        return NULL;
    for (size_t i = 0; i < shared_hosts->count; i++) {
        const struct yaml_node *kind = shared_hosts->items[i];

        for (size_t j = 0; j < kind->count; j++)
            if (opens(pattern, kind->items[j]->text))
                return kind->key->text;
    }
    return NULL;
}
