#include "lib/policy/load.h"

#include <ctype.h>
#include <errno.h>

#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/policy/preset.h"
#include "lib/policy/rule.h"
#include "lib/policy/rule_set.h"
#include "lib/policy/url.h"

static const char *const keys[] = {"allow", "deny", "trap", "presets", "upstream", "version", NULL};
static const char *const preset_keys[] = {"allow", "allow_if_inspected", "search_results", NULL};

struct loader {
    struct policy *policy;
    const struct policy_source *source;
    struct strings presets; /* those added so far */
    struct error *error;
};

/* A rule for the chosen model must not undo how the user's own file reaches that host. */
static void keep_way(const struct policy *policy, const struct pattern *pattern, struct rule *rule)
{
    struct decision before = policy_decide(policy, &pattern->host, pattern->port ? pattern->port : 443);

    if (before.verdict == VERDICT_ALLOW && !rule->detour) {
        rule->is_private |= before.rule->is_private;
        rule->detour = before.rule->detour;
    }
}

static bool add_rules(struct loader *loader, const struct yaml_node *list, enum verdict verdict,
                      enum rule_origin origin)
{
    if (!yaml_expect_list(list, loader->error))
        return false;
    for (size_t i = 0; list && i < list->count; i++) {
        const struct yaml_node *entry = list->items[i];
        struct pattern pattern;

        if (entry->kind == NODE_NULL) /* as in "- # example.com" */
            continue;

        struct rule *rule = rule_read(entry, verdict, &pattern, &loader->policy->arena, loader->error);
        if (!rule)
            return false;
        rule->origin = origin;
        rule->source = list->file;
        if (origin == ORIGIN_PRESET && !loader->source->binds_presets)
            rule->binding = &no_binding;
        if (origin == ORIGIN_RUN && verdict == VERDICT_ALLOW)
            keep_way(loader->policy, &pattern, rule);
        if (!rule_set_add(loader->policy, &pattern, rule, loader->error))
            return yaml_locate(entry, loader->error);
    }
    return true;
}

static bool add_document(struct loader *loader, const char *name, struct cursor content,
                         enum rule_origin origin);

static bool add_preset(struct loader *loader, const struct yaml_node *item)
{
    if (!yaml_expect_scalar(item, loader->error))
        return false;

    const char *content = preset_find(item->text, loader->error);
    if (!content)
        return yaml_locate(item, loader->error);
    change_case(item->text, tolower);
    if (strings_contain(&loader->presets, item->text))
        return true;
    strings_add(&loader->presets, item->text);
    return add_document(loader, item->text, cursor_of(content), ORIGIN_PRESET);
}

static bool add_presets(struct loader *loader, const struct yaml_node *list)
{
    bool added = yaml_expect_list(list, loader->error);

    for (size_t i = 0; added && list && i < list->count; i++)
        added = list->items[i]->kind == NODE_NULL || add_preset(loader, list->items[i]);
    return added;
}

static bool check_outline(const struct yaml_node *root, struct error *error)
{
    if (root->kind == NODE_LIST || root->kind == NODE_SCALAR)
        return yaml_fail(root, error,
                         "hosts go in a list under \"allow:\"; to take over a plain list, run: %s",
                         suggest("allow --from", "FILE", NULL).text);
    return yaml_expect_version(root, error) && yaml_expect_map(root, keys, error);
}

static bool add_allowlist(struct loader *loader, const struct yaml_node *root, enum rule_origin origin)
{
    return check_outline(root, loader->error) && add_presets(loader, yaml_member(root, "presets"))
        && add_rules(loader, yaml_member(root, "allow"), VERDICT_ALLOW, origin)
        && add_rules(loader, yaml_member(root, "deny"), VERDICT_DENY, origin)
        && add_rules(loader, yaml_member(root, "trap"), VERDICT_TRAP, origin)
        && (origin != ORIGIN_FILE
            || route_read(&loader->policy->route, yaml_member(root, "upstream"),
                          loader->source->skips_network, loader->error));
}

/* "allow_if_inspected" is for hosts that would be unsafe without their request rules. */
static bool add_preset_rules(struct loader *loader, const struct yaml_node *root)
{
    loader->policy->allows_search_results |= yaml_member(root, "search_results") != NULL;
    return yaml_expect_map(root, preset_keys, loader->error)
        && add_rules(loader, yaml_member(root, "allow"), VERDICT_ALLOW, ORIGIN_PRESET)
        && (!loader->source->binds_presets
            || add_rules(loader, yaml_member(root, "allow_if_inspected"), VERDICT_ALLOW, ORIGIN_PRESET));
}

static bool add_document(struct loader *loader, const char *name, struct cursor content,
                         enum rule_origin origin)
{
    struct strings *sources = &loader->policy->sources;

    strings_add(sources, name);

    struct yaml_node *root = yaml_parse(sources->items[sources->count - 1], content, loader->error);
    bool added = root
        && (origin == ORIGIN_PRESET ? add_preset_rules(loader, root) : add_allowlist(loader, root, origin));
    yaml_release(root);
    return added;
}

static bool add_file(struct loader *loader)
{
    const struct policy_source *source = loader->source;
    struct text content = {0};

    if (source->tree) {
        strings_add(&loader->policy->sources, source->path);
        return add_allowlist(loader, source->tree, ORIGIN_FILE);
    }

    bool added =
        (source->content || !source->path || file_read(source->path, YAML_SIZE_LIMIT, &content, loader->error)
         || (errno == ENOENT && source->may_be_missing))
        && add_document(loader, source->path ? source->path : "allowlist",
                        source->content ? *source->content : text_cursor(&content), ORIGIN_FILE);

    text_free(&content);
    return added;
}

/* OLLAMA_HOST is where the user's Ollama listens. With no port or scheme, it has its usual port. */
static void add_own_ollama(struct policy *policy)
{
    struct cursor place = cursor_trim(cursor_of(getenv("OLLAMA_HOST")));
    bool is_everywhere = cursor_starts_with(place, ":");
    char *text = format_string("%s%s%.*s", cursor_contains(place, "://") ? "" : "http://",
                               is_everywhere ? "localhost" : "", CURSOR_FORMAT(place));
    struct url url;

    if (cursor_contains(place, ":") && url_parse(cursor_of(text), &url, NULL)) {
        if (cursor_is_among(cursor_of(url.endpoint.host.name), (const char *[]){"0.0.0.0", "::", NULL}))
            url.endpoint.host = host_literal("localhost");
        rule_set_add_model_host(policy, (struct pattern){REACH_HOST, url.endpoint.host, url.endpoint.port});
    }
    free(text);
}

static void add_model_hosts(struct policy *policy)
{
    const char *path = "allowlists/known/model-hosts.yaml";
    struct yaml_node *hosts = yaml_parse(path, cursor_of(embedded_find(path)), NULL);
    struct pattern pattern;

    for (size_t i = 0; i < hosts->count; i++)
        if (pattern_parse(cursor_of(hosts->items[i]->text), &pattern, NULL))
            rule_set_add_model_host(policy, pattern);
    yaml_release(hosts);
    add_own_ollama(policy);
}

struct policy *policy_load(const struct policy_source *source, struct error *error)
{
    struct loader loader = {.policy = rule_set_new(), .source = source, .error = error};
    struct cursor deepseek = cursor_of(embedded_find("allowlists/trap/deepseek.yaml"));
    bool loaded = add_document(&loader, "built-in", deepseek, ORIGIN_BUILT_IN) && add_file(&loader)
        && (!source->run_rules
            || add_document(&loader, "the chosen model and search", cursor_of(source->run_rules),
                            ORIGIN_RUN));

    strings_free(&loader.presets);
    if (!loaded) {
        policy_free(loader.policy);
        return NULL;
    }
    loader.policy->allows_only_run_rules = source->allows_only_run_rules;
    if (source->binds_presets)
        add_model_hosts(loader.policy);
    if (!source->skips_hash)
        rule_set_seal(loader.policy);
    return loader.policy;
}
