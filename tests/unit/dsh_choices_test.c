#include "unit.h"

#include <string.h>

#include "launcher/dsh/invocation.h"
#include "launcher/dsh/model.h"
#include "launcher/dsh/search.h"
#include "launcher/dsh/service.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/policy/load.h"
#include "lib/policy/url.h"

/* Asserts that the rules allow POST or GET to the URL, and bind it to the key. Frees the rules. */
static void assert_reaches(cJSON *rules, const char *method, const char *address, const char *key)
{
    char *text = cJSON_Print(rules);
    struct policy_source source = {
        .path = "", .may_be_missing = true, .run_rules = text, .binds_presets = true};
    struct error error = {""};
    struct policy *policy = policy_load(&source, &error);
    enum reason reason;
    struct url url;

    assert_string_equal(policy ? "" : error.text, "");
    assert_true(url_parse(cursor_of(address), &url, NULL));
    assert_int_equal(policy_decide(policy, &url.endpoint.host, url.endpoint.port).verdict, VERDICT_ALLOW);

    const struct binding *binding = policy_binding(policy, &url.endpoint.host, url.endpoint.port);
    assert_non_null(binding);
    assert_string_equal(binding->key ? binding->key : "", key ? key : "");
    assert_true(binding_allows(binding, cursor_of(method), url.rest, &reason));
    assert_false(binding_allows(binding, cursor_of("POST"), cursor_of("/v1/files"), &reason));
    policy_free(policy);
    free(text);
    cJSON_Delete(rules);
}

static void each_provider_may_make_the_request_that_dsh_makes(void **state)
{
    const char *cases[][3] = {
        {"anthropic/m", "https://api.anthropic.com/v1/messages"},
        {"OpenAI/m", "https://api.openai.com/v1/responses"},
        {"gemini/m", "https://generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent"},
        {"openrouter/a/b", "https://openrouter.ai/api/v1/chat/completions"},
        {"mistral/m", "https://api.mistral.ai/v1/chat/completions"},
        {"groq/m", "https://api.groq.com/openai/v1/chat/completions"},
        {"xai/m", "https://api.x.ai/v1/responses"},
        {"ollama/deepseek-r1:8b", "http://localhost:11434/v1/chat/completions"},
        {"lmstudio/m", "http://localhost:1234/v1/chat/completions"},
        {"my-gw/m", "https://gw.example/a/v1/chat/completions", "https://gw.example/a/v1"},
        {"ollama/m", "http://[::1]:81/chat/completions", "http://[::1]:81"},
        {"opencode-go/m", "https://opencode.ai/zen/go/v1/messages"},
        {"cerebras/m", "https://api.cerebras.ai/v1/chat/completions"},
        {"opencode/m", "https://opencode.ai/zen/v1/models/m:streamGenerateContent"},
        {"amazon-bedrock/eu.m",
         "https://bedrock-runtime.eu-central-1.amazonaws.com/model/eu.m%3A0/converse-stream"},
        {"anthropic/m", "https://gw.example/v1/messages", "https://gw.example/v1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *rules = cJSON_CreateObject();
        struct model model;

        assert_true(model_parse(&model, cases[i][0], cases[i][2], NULL));
        model_add_rules(&model, rules);
        assert_reaches(rules, "POST", cases[i][1], model.needs_key || model.base_url ? model.key : NULL);
        model_free(&model);
    }
}

static void a_base_url_speaks_the_protocol_of_its_endpoint_or_provider(void **state)
{
    const char *cases[][4] = {
        {"anthropic/m", "https://gw.example/a/v1/", "anthropic-messages", "https://gw.example/a"},
        {"anthropic/m", "https://gw.example/v1/chat/completions", "openai-completions",
         "https://gw.example/v1"},
        {"gw/m", "https://gw.example/v1/messages", "anthropic-messages", "https://gw.example"},
        {"openai/m", "https://gw.example/v1", "openai-completions", "https://gw.example/v1"},
        {"openai/m", "https://gw.example/v1/responses", "openai-responses", "https://gw.example/v1"},
        {"gemini/m", "https://gw.example", "google-generative-ai", "https://gw.example/v1beta"},
        {"gemini/m", "https://gw.example/v1beta/openai", "openai-completions",
         "https://gw.example/v1beta/openai"},
        {"mistral/m", "https://gw.example/v1", "mistral-conversations", "https://gw.example"},
        {"aws/m", "https://bedrock-runtime.r.example/", "bedrock-converse-stream",
         "https://bedrock-runtime.r.example"},
        {"azure/m", "https://r.openai.azure.com/", "openai-completions",
         "https://r.openai.azure.com/openai/v1"},
        {"azure/m", "https://r.example/openai/responses?api-version=1-preview ", "openai-responses",
         "https://r.example/openai?api-version=1-preview"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *typed = copy_string(cases[i][1]);

        /* The command that we print for a model gives the same one. */
        for (int round = 0; round < 2; round++) {
            struct model model;

            assert_true(model_parse(&model, cases[i][0], typed, NULL));
            assert_string_equal(model.protocol->api, cases[i][2]);
            assert_string_equal(model.base_url, cases[i][3]);
            replace_string(&typed, model_typed_url(&model));
            model_free(&model);
        }
        free(typed);
    }
}

static void each_search_service_may_make_its_request(void **state)
{
    const char *cases[][3] = {
        {"brave", "GET"},
        {"tavily", "POST"},
        {"searxng", "GET", "http://s.example/x/search"},
        {"brave", "GET", "https://gw.example"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct search search;

        assert_true(search_parse(&search, cases[i][0], cases[i][2], NULL));

        cJSON *rules = cJSON_CreateObject(), *config = search_plugin_config(&search);
        search_add_rules(&search, rules);
        assert_reaches(rules, cases[i][1], json_string(config, "endpoint"), search.service->key);
        cJSON_Delete(config);
        search_free(&search);
    }
}

static void a_bad_model_is_refused_with_its_cause(void **state)
{
    const char *cases[][3] = {
        {"claude", "PROVIDER/MODEL"},
        {"anthropic/", "PROVIDER/MODEL"},
        {"a b/m", "provider's name"},
        {"openai/a\nb", "one line"},
        {"local/m", "--base-url"},
        {"deepseek/chat", "always trapped"},
        {"DeepSeek-Official/chat", "always trapped", "http://localhost:1"},
        {"local/m", "always trapped", "https://API.deepseek.com.:8443/v1"},
        {"local/m", "such as http", "localhost:8000"},
        {"local/m", "--set-key", "https://me:secret@gw.example"},
        {"local/m", "plain path", "https://gw.example/v1?key=secret"},
        {"local/m", "plain path", "https://gw.example/v1?api-version=1&key=secret"},
        {"amazon-bedrock/arn:a/b", "use the id"},
        {"azure-openai-responses/m", "--base-url"},
        {"local/m", "plain path", "https://gw.example/*"},
        {"local/m", "plain path", "https://gw.example/v1/.."},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct model model;
        struct error error;

        assert_false(model_parse(&model, cases[i][0], cases[i][2], &error));
        assert_non_null(strstr(error.text, cases[i][1]));
        assert_null(strstr(error.text, "secret"));
        model_free(&model);
    }
}

static void a_url_as_people_paste_it_has_one_stored_form(void **state)
{
    const char *parts[][3] = {{"", " ", ""},
                              {"https://", "HTTPS://", "https://"},
                              {"gw.example", "GW.Example", "gw.example."},
                              {"/v1", ":443/v1", "/v1"},
                              {"", "/chat/completions", ""},
                              {"", "/", "// "}};
    uint64_t seed = 7;

    for (int round = 0; round < 100; round++) {
        struct text typed = {0};

        for (size_t i = 0; i < COUNT_OF(parts); i++)
            text_add(&typed, parts[i][choose(&seed, 3)]);

        char *stored = service_url_parse(text_string(&typed), "/chat/completions", NULL);
        assert_non_null(stored);
        assert_string_equal(stored, "https://gw.example/v1");
        free(stored);
        text_free(&typed);
    }
}

static void the_profile_and_patches_are_found_where_dsh_looks_for_them(void **state)
{
    const struct {
        const char *words[6], *profile;
        size_t patches, rest;
    } cases[] = {
        {{"headless", "task"}, "headless", 0, 1},
        {{"--patch=a", "--profile", "web", "--patch", "b"}, "web", 2, 0},
        {{"--dump-config", "--profile=web"}, "web", 0, 1},
        {{"headless", "explain", "--profile", "web"}, "headless", 0, 3},
        {{"plugin", "--profile", "web", "list"}, NULL, 0, 4},
        {{"--version"}, NULL, 0, 1},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct invocation invocation;
        struct strings words = {0};

        for (const char *const *word = cases[i].words; *word; word++)
            strings_add(&words, *word);
        assert_true(invocation_parse(&invocation, &words, NULL));
        assert_string_equal(invocation.profile ? invocation.profile : "",
                            cases[i].profile ? cases[i].profile : "");
        assert_int_equal(invocation.patches.count, cases[i].patches);
        assert_int_equal(invocation.rest.count, cases[i].rest);
        invocation_free(&invocation);
        strings_free(&words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_provider_may_make_the_request_that_dsh_makes),
        cmocka_unit_test(a_base_url_speaks_the_protocol_of_its_endpoint_or_provider),
        cmocka_unit_test(each_search_service_may_make_its_request),
        cmocka_unit_test(a_bad_model_is_refused_with_its_cause),
        cmocka_unit_test(a_url_as_people_paste_it_has_one_stored_form),
        cmocka_unit_test(the_profile_and_patches_are_found_where_dsh_looks_for_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
