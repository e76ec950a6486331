#include "rules.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/policy/preset.h"

/* "ok", "method" or "path". */
static const char *judge(const struct policy *policy, const char *target, const char *method,
                         const char *path)
{
    enum reason reason = REASON_NONE;

    assert_int_equal(decide(policy, target).verdict, VERDICT_ALLOW);
    binding_allows(binding_of(policy, target), cursor_of(method), cursor_of(path), &reason);
    return reason ? reason_name(reason) : "ok";
}

static void plainer_rule_cannot_lift_a_binding(void **state)
{
    struct policy *policy = rules("allow:\n- {host: .a.com, methods: get}\n- {host: x.a.com, key: K}\n"
                                  "- x.a.com\n- x.a.com:8443\n- {host: 'x.a.com:443', paths: [/p]}\n- b.com");

    assert_string_equal(binding_of(policy, "x.a.com:8443")->key, "K");
    assert_string_equal(binding_of(policy, "x.a.com")->key, "K");
    assert_string_equal(judge(policy, "x.a.com:8443", "POST", "/p"), "method");
    assert_string_equal(judge(policy, "x.a.com:8443", "GET", "/q"), "ok");
    assert_string_equal(judge(policy, "x.a.com", "GET", "/q"), "path");
    assert_string_equal(judge(policy, "x.a.com", "get", "/p"), "method");
    assert_null(binding_of(policy, "y.a.com")->key);
    assert_null(binding_of(policy, "b.com"));
    policy_free(policy);
}

static void host_with_its_own_rule_is_not_bound_by_that_for_all(void **state)
{
    struct policy *policy =
        rules("allow:\n- {host: '*', methods: get, paths: [/p]}\n- git.a.com\n- '*.b.com'\n"
              "- db.a.com:5432\n- {host: k.a.com, key: K}\n- {host: '*:8443', paths: [/q]}");

    assert_null(binding_of(policy, "git.a.com"));
    assert_null(binding_of(policy, "x.b.com"));
    assert_null(binding_of(policy, "db.a.com:5432"));
    assert_string_equal(judge(policy, "k.a.com", "POST", "/q"), "ok");
    assert_string_equal(judge(policy, "db.a.com", "POST", "/p"), "method");
    assert_string_equal(judge(policy, "git.a.com:8443", "POST", "/q"), "method");
    assert_string_equal(judge(policy, "other.com", "GET", "/q"), "path");
    policy_free(policy);
}

static void paths_are_compared_after_dots_and_escapes(void **state)
{
    static const char *const allowed[] = {"/v1/",      "/v1/a/b", "/%761/a",     "/./v1/a",  "/v1/a/../b",
                                          "/v1/a%20b", "/exact",  "/r/x/issues", "/v1/a..b", "/v1//a"};
    static const char *const refused[] = {"",
                                          "*",
                                          "v1/a",
                                          "/v1",
                                          "/v10/a",
                                          "/V1/a",
                                          "//v1/a",
                                          "/exact/",
                                          "/exact/more",
                                          "/r/x/y/issues",
                                          "/v1/..",
                                          "/v1/../admin",
                                          "/v1/%2e%2E/admin",
                                          "/v1/..%2fadmin",
                                          "/v1%2Fa",
                                          "/v1/..\\admin",
                                          "/v1/%252e%252e/admin",
                                          "/v1/..;/admin",
                                          "/v1//../admin",
                                          "/admin/../v1/a",
                                          "/v1/%00",
                                          "/v1/%zz",
                                          "/v1/%c0%ae%c0%ae/admin",
                                          "/r/x%3f/issues",
                                          "/r/x#/issues"};
    struct policy *policy = rules("allow: [{host: a.com, paths: ['/v1/*', /exact, '/r/*/issues']}]");

    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        assert_string_equal(strcmp(judge(policy, "a.com", "PUT", allowed[i]), "ok") ? allowed[i] : "", "");
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_string_equal(strcmp(judge(policy, "a.com", "PUT", refused[i]), "path") ? refused[i] : "ok",
                            "ok");
    policy_free(policy);
}

static void no_mix_of_dots_climbs_out_of_a_prefix(void **state)
{
    static const struct {
        const char *text;
        int depth;
    } segments[] = {{"a", 1}, {"...", 1}, {".", 0}, {"%2e", 0}, {"..", -1}, {".%2E", -1}};
    struct policy *policy = rules("allow: [{host: a.com, paths: ['/v1/*']}]");
    uint64_t seed = 3;

    for (int round = 0; round < 3000; round++) {
        struct text path = {0};
        bool has_left = false;
        int depth = 0;

        text_add(&path, "/v1");
        for (size_t count = 1 + choose(&seed, 6); count; count--) {
            size_t i = choose(&seed, COUNT_OF(segments));

            text_printf(&path, "/%s", segments[i].text);
            depth += segments[i].depth;
            has_left |= depth < 0;
        }
        assert_string_equal(judge(policy, "a.com", "GET", text_string(&path)), has_left ? "path" : "ok");
        text_free(&path);
    }
    policy_free(policy);
}

static struct policy *all_presets(bool binds)
{
    struct strings names = {0};
    struct text yaml = {0};

    preset_names(&names);
    text_add(&yaml, "allow: ['github.com:22', 'api.openai.com:22']\npresets:\n");
    for (size_t i = 0; i < names.count; i++)
        text_printf(&yaml, "- %s\n", names.items[i]);

    struct policy *policy =
        policy_load(&(struct policy_source){.run_rules = text_string(&yaml), .binds_presets = binds}, NULL);
    assert_non_null(policy);
    strings_free(&names);
    text_free(&yaml);
    return policy;
}

static void presets_allow_their_service_and_no_upload(void **state)
{
    static const struct {
        const char *target, *key, *method, *wanted, *upload;
    } services[] = {
        {"api.anthropic.com", "ANTHROPIC_API_KEY", "POST", "/v1/messages", "/v1/files"},
        {"api.openai.com", "OPENAI_API_KEY", "POST", "/v1/responses", "/v1/uploads"},
        {"generativelanguage.googleapis.com", "GEMINI_API_KEY", "POST",
         "/v1beta/models/m:streamGenerateContent", "/upload/v1beta/files"},
        {"openrouter.ai", "OPENROUTER_API_KEY", "POST", "/api/v1/chat/completions", "/api/v1/keys"},
        {"api.mistral.ai", "MISTRAL_API_KEY", "POST", "/v1/chat/completions", "/v1/files"},
        {"api.groq.com", "GROQ_API_KEY", "POST", "/openai/v1/chat/completions", "/openai/v1/files"},
        {"api.x.ai", "XAI_API_KEY", "POST", "/v1/responses", "/v1/files"},
        {"api.search.brave.com", "BRAVE_SEARCH_API_KEY", "GET", "/res/v1/web/search", "/res/v1/web/search"},
        {"api.tavily.com", "TAVILY_API_KEY", "POST", "/search", "/extract"},
        {"localhost:11434", "", "POST", "/v1/chat/completions", "/api/pull"},
        {"127.0.0.1:11434", "", "GET", "/api/tags", "/api/push"},
        {"localhost:1234", "", "POST", "/v1/chat/completions", "/api/v1/models/download"},
        {"codeload.github.com", "", "GET", "/o/r/zip/main", "/"},
        {"pypi.org", "", "GET", "/simple/a/", "/legacy/"},
        {"index.crates.io", "", "GET", "/config.json", "/"},
        {"proxy.golang.org", "", "GET", "/a/@v/list", "/"},
        {"storage.googleapis.com", "", "GET", "/proxy-golang-org-prod/a.zip", "/bucket/a"},
    };
    struct policy *policy = all_presets(true);

    for (size_t i = 0; i < COUNT_OF(services); i++) {
        assert_string_equal(judge(policy, services[i].target, services[i].method, services[i].wanted), "ok");
        assert_string_not_equal(judge(policy, services[i].target, "POST", services[i].upload), "ok");
        assert_true(cursor_equals(cursor_of(binding_of(policy, services[i].target)->key), services[i].key));
    }
    policy_free(policy);
}

static void githubs_token_is_optional_and_leaves_ssh_alone(void **state)
{
    struct policy *policy = all_presets(true);
    struct strings required = {0};

    policy_required_keys(policy, &required);
    assert_true(strings_contain(&required, "ANTHROPIC_API_KEY"));
    assert_false(strings_contain(&required, "GITHUB_TOKEN"));
    assert_string_equal(binding_of(policy, "github.com")->key, "GITHUB_TOKEN");
    assert_null(binding_of(policy, "github.com:22"));
    assert_non_null(binding_of(policy, "api.openai.com:22"));
    strings_free(&required);
    policy_free(policy);
}

static void uninspected_presets_bind_nothing_and_open_no_shared_storage(void **state)
{
    struct policy *policy = all_presets(false);

    assert_int_equal(decide(policy, "api.anthropic.com").verdict, VERDICT_ALLOW);
    assert_null(binding_of(policy, "api.anthropic.com"));
    assert_int_equal(decide(policy, "storage.googleapis.com").verdict, VERDICT_DENY);
    policy_free(policy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plainer_rule_cannot_lift_a_binding),
        cmocka_unit_test(host_with_its_own_rule_is_not_bound_by_that_for_all),
        cmocka_unit_test(paths_are_compared_after_dots_and_escapes),
        cmocka_unit_test(no_mix_of_dots_climbs_out_of_a_prefix),
        cmocka_unit_test(presets_allow_their_service_and_no_upload),
        cmocka_unit_test(githubs_token_is_optional_and_leaves_ssh_alone),
        cmocka_unit_test(uninspected_presets_bind_nothing_and_open_no_shared_storage),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
