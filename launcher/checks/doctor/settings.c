#include "launcher/approvals/approvals.h"
#include "launcher/checks/doctor/steps.h"
#include "launcher/dsh/launch.h"
#include "lib/base/memory.h"
#include "lib/log/wording.h"
#include "lib/policy/listing.h"
#include "lib/policy/load.h"

#include "lib/base/suggestion.h"

#define CORRECT_IT "correct the file: nothing runs until then"

enum { WARNING_LIMIT = 10 };

bool check_permissions(struct doctor *doctor, struct findings *findings)
{
    struct approvals approvals = {0};
    struct error error;
    bool is_loaded =
        approvals_open(&approvals, &doctor->paths.boundary, doctor->paths.places.config, false, &error)
        || findings_add_error(findings, HEALTH_FAILED, &error, CORRECT_IT);
    struct text count = {0};

    wording_add_count(&count, approvals.permissions.count, "rule");
    if (is_loaded)
        findings_add(findings, HEALTH_GOOD, NULL, "%s in %s", text_string(&count), approvals.file);
    text_free(&count);
    limits_fall_back(&doctor->limits, &approvals.permissions.limits);
    doctor->limits.tools = NULL;
    doctor->limits.tool_count = 0;
    approvals_close(&approvals);
    return is_loaded;
}

/* Says nothing unless a saved or typed choice is wrong. */
bool check_choices(struct doctor *doctor, struct findings *findings)
{
    struct error error;

    return choices_load(&doctor->choices, &doctor->paths.places, &doctor->request->choices, &error)
        || findings_add_error(findings, HEALTH_FAILED, &error, "choose again with --model or --search");
}

static void warn_of_rules(const struct policy *policy, struct findings *findings)
{
    struct text json = {0};
    const cJSON *rule;
    size_t count = 0;

    listing_add_json(policy, &json);

    cJSON *rules = cJSON_Parse(text_string(&json));
    cJSON_ArrayForEach (rule, rules) {
        const char *unused = json_string(rule, "never_applies"), *risk = json_string(rule, "risk");

        if ((unused || (risk && json_member(rule, "line"))) && count++ < WARNING_LIMIT)
            findings_add(findings, HEALTH_WARNING,
                         unused ? "remove one of the two rules" : "remove it, or narrow it with --read-only",
                         "%s: %s", json_string(rule, "rule"), unused ? unused : risk);
    }
    if (count > WARNING_LIMIT)
        findings_add(findings, HEALTH_WARNING, suggest_in("to see them marked, run: ", "list").text,
                     "%zu more such rules", count - WARNING_LIMIT);
    cJSON_Delete(rules);
    text_free(&json);
}

/* The model's key has a finding of its own. */
static void warn_of_keys(const struct doctor *doctor, const struct policy *policy, struct findings *findings)
{
    struct strings keys = {0};
    struct error error;

    policy_required_keys(policy, &keys);
    for (size_t i = 0; i < keys.count && i < WARNING_LIMIT; i++)
        if (!cursor_equals(cursor_of(doctor->choices.model.key), keys.items[i])
            && !choices_check_key(&doctor->paths.places, keys.items[i], &error))
            findings_add_error(findings, HEALTH_WARNING, &error, NULL);
    strings_free(&keys);
}

static void describe_rules(const struct policy *policy, const char *path, struct findings *findings)
{
    const struct upstream *upstream = policy_upstream(policy);
    char proxy[ENDPOINT_TEXT_SIZE];
    const struct rule *rule;
    struct text count = {0};
    size_t allowing = 0;

    for (size_t i = 0; (rule = policy_rule(policy, i)); i++)
        allowing += rule->verdict == VERDICT_ALLOW;
    wording_add_count(&count, allowing, "allow rule");
    if (upstream->has_proxy)
        text_printf(&count, ", through the proxy %s", endpoint_format(&upstream->proxy, proxy));
    findings_add(findings, HEALTH_GOOD, NULL, "%s, from your model, your search service and %s",
                 text_string(&count), path);
    text_free(&count);
}

bool check_allowlist(struct doctor *doctor, struct findings *findings)
{
    const char *named = doctor->request->allowlist, *path = named ? named : doctor->paths.places.allowlist;
    char *rules = choices_rules(&doctor->choices, &doctor->paths.places);
    struct error error;
    char *real = boundary_resolve(&doctor->paths.boundary, path, &error);
    struct policy_source source = {real, .may_be_missing = !named, .run_rules = rules, .binds_presets = true};
    struct policy *policy = real ? policy_load(&source, &error) : NULL;
    bool is_loaded = policy || findings_add_error(findings, HEALTH_FAILED, &error, CORRECT_IT);

    if (policy) {
        describe_rules(policy, path, findings);
        warn_of_rules(policy, findings);
        warn_of_keys(doctor, policy, findings);
        policy_free(policy);
    }
    free(real);
    free(rules);
    return is_loaded;
}

bool check_model(struct doctor *doctor, struct findings *findings)
{
    const struct model *model = &doctor->choices.model;
    struct error error;

    if (!launch_check_model(model, &doctor->paths.places, &error))
        return findings_add_error(findings, HEALTH_FAILED, &error, NULL);
    findings_add(findings, HEALTH_GOOD, NULL, "%s%s", model->label,
                 model->needs_key ? ", and its key is stored" : "");
    return true;
}

bool check_search(struct doctor *doctor, struct findings *findings)
{
    const struct search_service *service = doctor->choices.search.service;
    struct error error;

    if (!choices_check_key(&doctor->paths.places, service->key, &error))
        return findings_add_error(findings, HEALTH_WARNING, &error, NULL);
    findings_add(findings, HEALTH_GOOD, NULL, "%s%s", service->name,
                 service->key ? ", and its key is stored" : "");
    return true;
}
