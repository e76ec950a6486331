#include <string.h>

#include "lib/policy/rule.h"
#include "lib/policy/url.h"
#include "proxy/cli/allowlist.h"

static const struct {
    enum reason reason;
    const char *explanation;
} explanations[] = {
    {REASON_DEEPSEEK, "DeepSeek is trapped whatever the allowlist says"},
    {REASON_PRIVATE, "the address is private, and the rule does not say \"private: true\""},
    {REASON_LINK_LOCAL,
     "the address is link-local: that takes \"private: true\" and a rule for the address itself"},
    {0},
};

static void explain_allowance(const struct policy *policy, const struct endpoint *target,
                              struct rule in_force, struct text *out)
{
    const struct binding *binding = policy_binding(policy, &target->host, target->port);

    in_force.binding = binding ? binding : &no_binding;
    in_force.states_remote_tools = in_force.allows_remote_tools = policy_allows_remote_tools(policy, target);
    if (binding || in_force.allows_remote_tools || in_force.is_private || in_force.detour) {
        text_add(out, ": ");
        rule_describe(&in_force, out);
    }
}

static void print_decision(const struct policy *policy, const struct endpoint *target,
                           struct decision decision)
{
    struct text line = {0}, shown = {0};
    char name[ENDPOINT_TEXT_SIZE];

    text_printf(&line, "%s ", verdict_name(decision.verdict));
    if (decision.rule) {
        text_printf(&line, "%s (", decision.rule->text);
        rule_describe_source(decision.rule, &line);
        text_add(&line, ")");
    } else {
        text_printf(&line, "(unlisted): no rule allows %s", endpoint_format(target, name));
    }
    if (decision.rule && decision.verdict == VERDICT_ALLOW)
        explain_allowance(policy, target, *decision.rule, &line);
    for (size_t i = 0; explanations[i].reason; i++)
        if (explanations[i].reason == decision.reason)
            text_printf(&line, ": %s", explanations[i].explanation);
    text_add_printable(&shown, text_cursor(&line));
    puts(text_string(&shown));
    text_free(&line);
    text_free(&shown);
}

static bool parse_answer(const char *text, struct host *answer, struct error *error)
{
    return !text || (host_parse(cursor_of(text), answer, NULL) && answer->is_address)
        || fail(error, "--address takes an IP address, such as 192.0.2.1, not \"%s\"", text);
}

static int run(const struct arguments *arguments, const struct places *places)
{
    struct policy_source source = allowlist_source(arguments, places);
    struct endpoint target;
    struct host answer = {0};
    struct error error;

    if (!url_parse_target(cursor_of(arguments->operands.items[0]), &target, &error)
        || !parse_answer(arguments_get(arguments, "--address"), &answer, &error))
        return exit_with(&error);

    struct policy *policy = policy_load(&source, &error);
    if (!policy)
        return exit_with(&error);

    struct decision decision = policy_decide(policy, &target.host, target.port);
    if (answer.is_address)
        decision = policy_decide_address(policy, decision, &target, &answer.address);
    print_decision(policy, &target, decision);
    policy_free(policy);
    return decision.verdict == VERDICT_ALLOW ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
}

static const struct option_spec options[] = {
    {"--address", "IP", "suppose that the name resolves to this address"},
    OPTION_ALLOWLIST,
    OPTION_PROJECT,
    {0},
};

const struct command check_command = {
    "check", "HOST[:PORT]", 1, 1, "Say what the rules decide for a host, with no network", options, run};
