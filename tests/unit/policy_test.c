#include "rules.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/policy/pattern.h"

/* Asserts the reason for each of the targets, which are separated by spaces. TARGET=IP supposes that answer.
 */
static void assert_reason(const char *yaml, const char *reason, const char *targets)
{
    struct policy *policy = rules(yaml);
    struct cursor rest = cursor_of(targets), answer, name;

    while (cursor_take_item(&rest, ' ', &answer)) {
        const char *shown = answer.data;
        struct endpoint target;
        struct address address;

        assert_true(cursor_take_item(&answer, '=', &name) && endpoint_parse(name, 443, &target, NULL));

        struct decision decision = policy_decide(policy, &target.host, target.port);
        if (answer.size) {
            assert_true(address_parse(answer, &address));
            decision = policy_decide_address(policy, decision, &target, &address);
        }
        assert_string_equal(strcmp(reason_name(decision.reason), reason) ? shown : reason, reason);
        assert_int_equal(decision.verdict == VERDICT_ALLOW, strcmp(reason, "allowed") == 0);
    }
    policy_free(policy);
}

static void empty_allowlist_allows_nothing(void **state)
{
    static const char *const empty[] = {"",         "# nothing\n", "---\n",
                                        "allow:\n", "allow: []",   "allow:\n  - # a.com"};

    for (size_t i = 0; i < COUNT_OF(empty); i++)
        assert_reason(empty[i], "unlisted", "a.com a.com:80 localhost 192.0.2.1 null");
}

static void each_form_reaches_its_hosts_on_label_boundaries(void **state)
{
    const char *yaml = "allow: [a.com, '*.b.com', .c.com, 'd.com:22']";

    assert_reason(yaml, "allowed", "a.com A.COM.:80 x.b.com x.y.b.com c.com x.c.com d.com:22");
    assert_reason(yaml, "unlisted",
                  "x.a.com a.com:22 b.com xb.com notc.com c.com.net c.com:8443 d.com d.com:80");
}

static void deepseek_is_trapped_whatever_the_file_says(void **state)
{
    const char *yaml = "allow: ['*', api.deepseek.com, {host: 'deepseek.com:22', to: '127.0.0.1:1'}]\n"
                       "deny: [.deepseeksvc.com]";

    assert_reason(yaml, "deepseek", "API.DeepSeek.COM. deepseek.com:22 a.b.deepseeksvc.com:4318");
    assert_reason(yaml, "allowed", "notdeepseek.com deepseek.com.example.org");
}

static void trap_beats_deny_which_beats_allow_on_every_port(void **state)
{
    const char *yaml =
        "allow: ['t.a.com:22', 'd.a.com:22', b.com]\ndeny: [.a.com, 'b.com:80']\ntrap: [t.a.com]";

    assert_reason(yaml, "trapped", "t.a.com:22 t.a.com");
    assert_reason(yaml, "denied", "d.a.com:22 b.com:80");
    assert_reason(yaml, "allowed", "b.com");
}

static void deepseeks_name_under_another_domain_needs_a_rule_that_names_it(void **state)
{
    const char *yaml = "allow: ['*', '*:22', .ai, .com.cn, .corp.example, .deepseek.net]";

    assert_reason(
        yaml, "unlisted",
        "deepseek.ai api.deepseek.cn deepseek.org:22 chat.DeepSeek.com.cn deepseek.co.uk a.deepseeksvc.cn");
    assert_reason(yaml, "allowed", "api.deepseek.net deepseek.corp.example deepseek.github.io deepseeker.ai");
}

static void star_allows_public_names_only_but_denies_all(void **state)
{
    assert_reason("allow: ['*']", "allowed", "a.com a.com:80");
    assert_reason("allow: ['*']", "unlisted",
                  "a.com:22 192.0.2.1 [2001:db8::1] localhost a.localhost wiki a.internal");
    assert_reason("allow: [localhost, 192.0.2.1]\ndeny: ['*']", "denied", "localhost 192.0.2.1");
}

static void name_that_resolves_inward_needs_leave(void **state)
{
    const char *yaml = "allow: [a.com, {host: p.com, private: true}, 'localhost:81', 10.0.0.7, 169.254.0.7,\n"
                       "  {host: t.com, to: '10.0.0.1:1'}]";

    assert_reason(yaml, "private",
                  "a.com=127.0.0.1 a.com=10.0.0.7 a.com=::1 a.com=0.0.0.0 a.com=64:ff9b::a00:1");
    assert_reason(yaml, "link-local", "a.com=169.254.0.7 p.com=169.254.169.254 p.com=fe80::1");
    assert_reason(yaml, "allowed",
                  "a.com=192.0.2.1 a.com=198.18.0.1 p.com=10.0.0.1 p.com=169.254.0.7 "
                  "localhost:81=::1 10.0.0.7=10.0.0.7 169.254.0.7=169.254.0.7 t.com=10.0.0.1");
    assert_reason(yaml, "unlisted", "127.0.0.1:81 b.com=192.0.2.1");
}

static void denied_address_is_denied_under_any_name_or_wrapping(void **state)
{
    assert_reason(
        "allow: [a.com, '[2002:c000:201::1]']\ndeny: [192.0.2.1]", "denied",
        "a.com=192.0.2.1 a.com=64:ff9b::c000:201 a.com=2002:c000:201::1 [2002:c000:201::1] 3221225985");
}

static void users_rule_beats_a_presets_and_keeps_its_binding(void **state)
{
    struct policy *policy =
        rules("allow: [{host: api.anthropic.com, to: '127.0.0.1:1'}]\npresets: [anthropic]");

    assert_non_null(decide(policy, "api.anthropic.com").rule->detour);
    assert_string_equal(binding_of(policy, "api.anthropic.com")->key, "ANTHROPIC_API_KEY");
    policy_free(policy);
}

enum { MODEL_RULES = 8 };

static const char *const model_names[] = {"c", "b.c", "bb.c", "a.b.c", "b.b.c", "a.a.b.c", "d.e"};
static const uint16_t model_ports[] = {22, 80, 443};

struct model_rule {
    enum verdict verdict;
    struct pattern pattern;
    char text[PATTERN_TEXT_SIZE];
};

static struct model_rule choose_rule(uint64_t *seed)
{
    struct model_rule rule = {.verdict = choose(seed, 4) ? VERDICT_ALLOW : choose(seed, 2)};

    rule.pattern.reach = choose(seed, REACH_ALL);
    rule.pattern.host = endpoint_of(model_names[choose(seed, COUNT_OF(model_names))]).host;
    rule.pattern.port = choose(seed, 2) ? model_ports[choose(seed, COUNT_OF(model_ports))] : 0;
    pattern_format(&rule.pattern, rule.text);
    return rule;
}

static struct policy *load_model(const struct model_rule *model, bool backwards)
{
    struct text yaml = {0};

    for (enum verdict list = VERDICT_DENY; list <= VERDICT_ALLOW; list++) {
        text_printf(&yaml, "%s:\n", verdict_name(list));
        for (size_t i = 0; i < MODEL_RULES; i++) {
            const struct model_rule *rule = &model[backwards ? MODEL_RULES - 1 - i : i];

            if (rule->verdict == list)
                text_printf(&yaml, "  - '%s'\n", rule->text);
        }
    }

    struct policy *policy = rules(text_string(&yaml));
    text_free(&yaml);
    return policy;
}

/* The order of decision as one number, the higher winning; 0 where the rule does not match. */
static size_t rank(enum verdict verdict, const char *text, const struct endpoint *target)
{
    struct pattern pattern;

    assert_true(pattern_parse(cursor_of(text), &pattern, NULL));
    if (!pattern_matches(&pattern, &target->host, target->port)
        || (verdict == VERDICT_ALLOW && !pattern.port && target->port == 22))
        return 0;
    return (verdict == VERDICT_TRAP       ? 20000
                : verdict == VERDICT_DENY ? 10000
                                          : 0)
        + (pattern.reach == REACH_HOST ? 1000 : 0) + 2 * strlen(pattern.host.name) + (pattern.port != 0);
}

static void index_agrees_with_a_plain_search_in_any_order(void **state)
{
    uint64_t seed = 7;

    for (int round = 0; round < 300; round++) {
        struct model_rule model[MODEL_RULES];

        for (size_t i = 0; i < MODEL_RULES; i++)
            model[i] = choose_rule(&seed);

        struct policy *policy = load_model(model, false), *reversed = load_model(model, true);
        assert_string_equal(policy_hash(policy), policy_hash(reversed));
        for (size_t n = 0; n < COUNT_OF(model_names) * COUNT_OF(model_ports); n++) {
            struct endpoint target = {endpoint_of(model_names[n / 3]).host, model_ports[n % 3]};
            struct decision found = policy_decide(policy, &target.host, target.port);
            size_t best = 0;

            for (size_t i = 0; i < MODEL_RULES; i++) {
                size_t own = rank(model[i].verdict, model[i].text, &target);

                best = own > best ? own : best;
            }
            assert_int_equal(found.rule ? rank(found.verdict, found.rule->text, &target) : 0, best);
            if (found.rule)
                assert_string_equal(found.rule->text,
                                    policy_decide(reversed, &target.host, target.port).rule->text);
        }
        policy_free(policy);
        policy_free(reversed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_allowlist_allows_nothing),
        cmocka_unit_test(each_form_reaches_its_hosts_on_label_boundaries),
        cmocka_unit_test(deepseek_is_trapped_whatever_the_file_says),
        cmocka_unit_test(trap_beats_deny_which_beats_allow_on_every_port),
        cmocka_unit_test(deepseeks_name_under_another_domain_needs_a_rule_that_names_it),
        cmocka_unit_test(star_allows_public_names_only_but_denies_all),
        cmocka_unit_test(name_that_resolves_inward_needs_leave),
        cmocka_unit_test(denied_address_is_denied_under_any_name_or_wrapping),
        cmocka_unit_test(users_rule_beats_a_presets_and_keeps_its_binding),
        cmocka_unit_test(index_agrees_with_a_plain_search_in_any_order),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
