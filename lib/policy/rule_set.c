#include "lib/policy/rule_set.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/policy/load.h"
#include "lib/policy/rule.h"
#include "lib/policy/set_digest.h"

static bool same_words(const struct strings *a, const struct strings *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

static bool agree_on_way(const struct rule *a, const struct rule *b)
{
    return a->is_private == b->is_private
        && (a->detour && b->detour ? endpoint_equals(a->detour, b->detour) : a->detour == b->detour);
}

static bool agree_on_key(const struct rule *a, const struct rule *b)
{
    return strcmp(a->binding->key, b->binding->key) == 0
        && a->binding->key_is_optional == b->binding->key_is_optional
        && cursor_equals(cursor_of(a->binding->header), b->binding->header ? b->binding->header : "");
}

static bool agree_on_methods(const struct rule *a, const struct rule *b)
{
    return same_words(&a->binding->methods, &b->binding->methods);
}

static bool agree_on_paths(const struct rule *a, const struct rule *b)
{
    return same_words(&a->binding->paths, &b->binding->paths);
}

static bool agree_on_remote_tools(const struct rule *a, const struct rule *b)
{
    return a->allows_remote_tools == b->allows_remote_tools;
}

static const struct {
    bool (*agree)(const struct rule *, const struct rule *);
    const char *subject;
} conflicts[ASPECT_COUNT] = {
    [ASPECT_ALLOW] = {agree_on_way, "\"private\" or \"to\""},
    [ASPECT_KEY] = {agree_on_key, "the key"},
    [ASPECT_METHODS] = {agree_on_methods, "\"methods\""},
    [ASPECT_PATHS] = {agree_on_paths, "\"paths\""},
    [ASPECT_REMOTE_TOOLS] = {agree_on_remote_tools, "\"remote_tools\""},
};

struct policy *rule_set_new(void)
{
    struct policy *policy = allocate(sizeof *policy);

    policy->blends = allocate(sizeof *policy->blends);
    return policy;
}

struct host rule_set_server_of(const struct host *host)
{
    return host_is_loopback(host) ? (struct host){"localhost"} : *host;
}

void rule_set_add_model_host(struct policy *policy, struct pattern pattern)
{
    static struct rule mark = {.text = ""};

    pattern.host = rule_set_server_of(&pattern.host);
    rule_index_add(&policy->indexes[ASPECT_MODEL_API], &pattern, &mark, NULL);
}

bool rule_set_add(struct policy *policy, const struct pattern *pattern, struct rule *rule,
                  struct error *error)
{
    const bool answers[ASPECT_COUNT] = {
        [ASPECT_DEEPSEEK] = rule->origin == ORIGIN_BUILT_IN,
        [ASPECT_TRAP] = rule->verdict == VERDICT_TRAP && rule->origin != ORIGIN_BUILT_IN,
        [ASPECT_DENY] = rule->verdict == VERDICT_DENY,
        [ASPECT_ALLOW] = rule->verdict == VERDICT_ALLOW,
        [ASPECT_KEY] = rule->binding->key != NULL,
        [ASPECT_METHODS] = rule->binding->methods.count > 0,
        [ASPECT_PATHS] = rule->binding->paths.count > 0,
        [ASPECT_REMOTE_TOOLS] = rule->states_remote_tools,
    };

    if (rule->binding->is_model_api)
        rule_set_add_model_host(policy, *pattern);
    policy->rules = grow_array(policy->rules, policy->rule_count, sizeof(struct rule *));
    policy->rules[policy->rule_count++] = rule;
    for (size_t i = 0; i < ASPECT_COUNT; i++) {
        const struct rule *other =
            answers[i] ? rule_index_add(&policy->indexes[i], pattern, rule, conflicts[i].agree) : NULL;

        if (other)
            return fail(error, "%s conflicts with %s on line %u about %s; merge the two rules", rule->text,
                        other->text, other->line, conflicts[i].subject);
    }
    return true;
}

void rule_set_seal(struct policy *policy)
{
    static const struct cursor line_end = {"", 1};
    struct text lines = {0};
    struct strings route = {0};

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = policy->rules[i];
        const char standing[] = {(char)('0' + rule->verdict), (char)('0' + rule->origin)};

        text_add_bytes(&lines, (struct cursor){standing, sizeof standing});
        text_add_bytes(&lines, cursor_of(rule->text));
        text_add(&lines, " ");
        rule_describe(rule, &lines);
        text_add_bytes(&lines, line_end);
    }
    route_describe(&policy->route, &route);
    if (policy->allows_search_results)
        strings_add(&route, "search results");
    if (policy->allows_only_run_rules)
        strings_add(&route, "only the run's rules");
    for (size_t i = 0; i < route.count; i++) {
        text_add(&lines, route.items[i]);
        text_add_bytes(&lines, line_end);
    }
    set_digest(text_cursor(&lines), policy->hash);
    strings_free(&route);
    text_free(&lines);
}

void policy_free(struct policy *policy)
{
    if (!policy)
        return;
    arena_free(&policy->arena);
    for (size_t i = 0; i < ASPECT_COUNT; i++)
        rule_index_free(&policy->indexes[i]);
    table_free(policy->blends, free);
    strings_free(&policy->sources);
    route_free(&policy->route);
    free(policy->blends);
    free(policy->rules);
    free(policy);
}
