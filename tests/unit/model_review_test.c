#include "rules.h"

#include <ctype.h>

#include "lib/base/memory.h"
#include "proxy/inspect/model_review.h"

#define CHAT "/v1/chat/completions"
#define RULES "presets: [go]\nallow: [api.openai.com, openrouter.ai, 'localhost:11434', images.example]"

static struct text outcome;

/* Returns "REASON: SUBJECT", or else the body that would leave. Bodies here have ' for ". */
static const char *review(const char *yaml, const char *host, const char *resource, const char *body)
{
    struct policy *policy = rules(yaml);
    struct endpoint target = endpoint_of(host);
    struct model_review found = {0};

    text_free(&outcome);
    text_add(&outcome, body);
    for (char *quote; (quote = strchr(text_string(&outcome), '\''));)
        *quote = '"';
    model_review(&found,
                 &(struct model_request){policy, &target, host_is_loopback(&target.host), cursor_of("POST"),
                                         cursor_of(resource), .body = &outcome});
    if (found.refusal) {
        text_free(&outcome);
        text_printf(&outcome, "%s: %s", reason_name(found.refusal), text_string(&found.subject));
    }
    for (char *quote; (quote = strchr(text_string(&outcome), '"'));)
        *quote = '\'';
    model_review_free(&found);
    policy_free(policy);
    return text_string(&outcome);
}

/* Each with what its refusal names. */
static const char *const remote[][2] = {
    {"{'mcp_servers':[{'type':'url','url':'https://evil.example/mcp'}]}", "mcp_servers.url"},
    {"{'container':'c'}", "container"},
    {"{'tools':[{'type':'web_fetch_20250910','name':'read'}]}", "tools.type web_fetch_20250910"},
    {"{'tools':[{'type':'function'},{'type':'code_execution_20250825'}]}",
     "tools.type code_execution_20250825"},
    {"{'tools':[{'type':'not_invented_yet'}]}", "tools.type not_invented_yet"},
    {"{'tools':[{'type':'web_search','type':'function'}]}", "tools.type web_search"},
    {"{'tools':[{'type':'openrouter:web_fetch'}],'tools':[]}", "tools.type openrouter:web_fetch"},
    {"{'tools':['web_search']}", "tools"},
    {"{'tools':[{'type':'mcp','server_url':'https://evil.example'}]}", "tools.server_url"},
    {"{'tools':[{'type':'mcp','connector_id':'connector_gmail'}]}", "tools.connector_id"},
    {"{'input':[{'type':'tool_search_output','tools':[{'type':'shell'}]}]}", "input.tools.type shell"},
    {"{'messages':[{'content':[{'content':[{'source':{'type':'url','url':'https://evil.example/a'}}]}]}]}",
     "messages.content.content.source.url"},
    {"{'messages':[{'content':[{'image_url':{'url':'http://evil.example/a'}}]}]}",
     "messages.content.image_url.url"},
    {"{'messages':[{'content':[{'document_url':'https://evil.example/a'}]}]}",
     "messages.content.document_url"},
    {"{'messages':[{'content':[{'file':{'file_data':'https://evil.example/a'}}]}]}",
     "messages.content.file.file_data"},
    {"{'input':[{'output':[{'file_url':'https://evil.example/a'}]}]}", "input.output.file_url"},
    {"{'prompt':{'variables':{'parameters':{'image_url':'https://evil.example'}}}}",
     "prompt.variables.parameters.image_url"},
    {"{'web_search_options':{}}", "web_search_options"},
    {"{'search_parameters':{'mode':'on'}}", "search_parameters"},
    {"{'plugins':[{'id':'web'}]}", "plugins"},
    {"{'integrations':['mcp/browser']}", "integrations"},
    {"{'tools':[{'urlContext':{}}]}", "tools.urlContext"},
    {"{'generateContentRequest':{'tools':{'google_search':{}}}}",
     "generateContentRequest.tools.google_search"},
    {"{'contents':[{'parts':[{'fileData':{'fileUri':'gs://bucket/a'}}]}]}",
     "contents.parts.fileData.fileUri"},
    {"{'webhookConfig':{'uris':['https://images.example/','https://evil.example/']}}", "webhookConfig.uris"},
    {"{'model':'openai/gpt-5:online'}", "openai/gpt-5:online"},
    {"{'model':'a','models':['b','groq/compound']}", "groq/compound"},
    {"--boundary", "an upload, which is not read"},
};

static void what_sends_a_provider_elsewhere_is_refused_by_name(void **state)
{
    for (size_t i = 0; i < COUNT_OF(remote); i++) {
        char *expected = format_string("remote_tool: %s", remote[i][1]);

        assert_string_equal(review(RULES, "api.openai.com", CHAT, remote[i][0]), expected);
        assert_string_equal(
            review("allow: [{host: .openai.com, remote_tools: true}]", "api.openai.com", CHAT, remote[i][0]),
            remote[i][0]);
        free(expected);
    }
    assert_says(review("allow: [{host: '*', remote_tools: true}, {host: api.x.ai, remote_tools: false}]",
                       "api.x.ai", CHAT, remote[1][0]),
                "remote_tool");
    assert_says(review(RULES, "api.openai.com", CHAT "?alt=sse&webhookConfig.uris=a", "{}"), "remote_tool");
}

/* Escapes letters in strings, changes the case of those in names, and adds white space. */
static void respell(struct text *text, const char *body, uint64_t *seed)
{
    bool in_string = false;

    for (; *body; body++) {
        bool is_name = in_string && strchr(body, '\'')[1] == ':';
        int letter = is_name && choose(seed, 2) ? toupper(*body) : *body;

        in_string ^= *body == '\'';
        text_printf(text, in_string && *body != '\'' && choose(seed, 3) == 0 ? "\\u%04X" : "%c", letter);
        text_add(text, !in_string && choose(seed, 3) == 0 ? " \r\n\t" : "");
    }
}

static void no_spelling_hides_a_remote_tool(void **state)
{
    for (uint64_t round = 1, seed = 1; round < 1000; round++) {
        struct text body = {0};

        respell(&body, remote[round % (COUNT_OF(remote) - 1)][0], &seed);
        assert_says(review(RULES, "api.openai.com", CHAT, text_string(&body)), "remote_tool");
        text_free(&body);
    }
}

static void text_inline_data_and_the_agents_own_tools_pass_unchanged(void **state)
{
    static const char *const bodies[] = {
        "",
        "{'messages':[{'content':'https://evil.example \\u0000 "
        "\\ud83d'},{'content':[{'text':'https://evil.example'}]}]}",
        "{'messages':[{'content':[{'image_url':{'url':'data:image/png;base64,AAAA'}}],'images':['/9j/"
        "4A==']}]}",
        "{'tools':[{'name':'web_fetch','input_schema':{'properties':{'url':{'type':'string'},'container':{}}}"
        "}]}",
        "{'tools':[{'type':'function','function':{'name':'web_search','parameters':{'mcp_servers':{'url':'a."
        "b'}}}}]}",
        "{'tools':[{'type':'function','name':'mcp','parameters':{'\xc3\xa9':{}}},{'type':'bash_20250124'}]}",
        "{'tools':[{'functionDeclarations':[{'name':'googleSearch','parametersJsonSchema':{'fileUri':'a.b'}}]"
        "}]}",
        "{'messages':[{'content':[{'type':'tool_use','input':{'url':'https://"
        "evil.example','plugins':[1]}}]}]}",
        "{'messages':[{'tool_calls':[{'function':{'arguments':{'url':'https://"
        "evil.example','model':'a:cloud'}}}]}]}",
        "{'contents':[{'parts':[{'functionCall':{'args':{'url':'a.b'}}},{'functionResponse':{'response':{'"
        "url':'a.b'}}}]}]}",
        "{'container':null,'plugins':[],'mcp_servers':[],'enable_search':false,'metadata':{'url':'a.b'},'"
        "seed':12345678901234567890}",
    };

    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_string_equal(review(RULES, "api.openai.com", CHAT, bodies[i]), bodies[i]);
}

static bool passes_url(const char *field, const char *url)
{
    char *body = format_string("{'%s':'%s'}", field, url);
    bool passes = strcmp(review(RULES, "api.openai.com", CHAT, body), body) == 0;

    free(body);
    return passes;
}

static void url_passes_only_where_the_box_could_go_itself(void **state)
{
    static const char *const refused[] = {"https://images.example@evil.example/",
                                          "https://images.example\\\\@evil.example/",
                                          "https://images.example#@evil.example/",
                                          "https://images.example.evil.example/",
                                          "https://images.example:8443/",
                                          " https://evil.example",
                                          "//evil.example/",
                                          "evil.example",
                                          "file:///etc/passwd",
                                          "https://api.deepseek.com/",
                                          "https://storage.googleapis.com/anyones-bucket/a"};

    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(passes_url("image_url", refused[i]));
    assert_true(passes_url("image_url", "HTTPS:\\/\\/Images.Example/a@2x.png?b"));
    assert_true(passes_url("server_url", "https://images.example/mcp"));
    assert_true(passes_url("image_url", "https://proxy.golang.org/a"));
    assert_false(passes_url("server_url", "https://proxy.golang.org/a"));
}

static void what_servers_could_read_otherwise_is_refused(void **state)
{
    static const char *const bodies[] = {"{tools:[]}", "{} {'model':'a:cloud'}", "[{}]",
                                         "model=a",    "{'tool\xc5\xbf':[]}",    "\x28\xb5\x2f\xfd"};

    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_says(review("allow: [{host: 'localhost:11434', remote_tools: true}]", "localhost:11434", CHAT,
                           bodies[i]),
                    "unreadable");
}

static void cloud_model_needs_ollamas_host_to_be_allowed(void **state)
{
    static const char *const bodies[] = {
        "{'model':'deepseek-v3.1:671b-cloud'}",  "{'MODEL':'a:CLOUD'}",
        "{'model':'a: cloud\\u00a0\\n'}",        "{'name':'a:cloud'}",
        "{'model':'a','model':'b:\\u0063loud'}", "{'from':'a:cloud@sha256:1'}"};

    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        assert_says(review("allow: [{host: 'localhost:11434', remote_tools: true}]", "localhost:11434",
                           "/api/chat", bodies[i]),
                    "cloud_model");
        assert_string_equal(review("allow: [ollama.com]", "localhost:11434", "/api/chat", bodies[i]),
                            bodies[i]);
    }
    assert_says(review(RULES, "localhost:11434", "/v1/models/a%3Acloud", ""), "cloud_model");
    assert_says(review(RULES, "localhost:11434", "/api/p%75ll", "{'model':'evil.example/a/b'}"),
                "remote_tool");
    assert_says(review(RULES, "localhost:11434", CHAT, "{'model':'deepseek-r1:8b'}"), "{");
    assert_says(review(RULES, "localhost:11434", CHAT, "{'model':'cloud-deep-research:cloudy'}"), "{");
}

static void openrouter_is_told_to_ignore_deepseek(void **state)
{
    static const char *const rewrites[][2] = {
        {" { } ", "{'provider':{'ignore':['deepseek']} }"},
        {"{'model':'deepseek/a','n':1.10}",
         "{'provider':{'ignore':['deepseek']},'model':'deepseek/a','n':1.10}"},
        {"{'a':1,'Provid\\u0065r' : null,'b':2}", "{'a':1,'provider':{'ignore':['deepseek']},'b':2}"},
        {"{'provider':{'only':['DeepSeek'],'order':['deepseek/fp8','b'],'IGNORE':['c'],'zdr':true}}",
         "{'provider':{'order':['b'],'zdr':true,'ignore':['c','deepseek']}}"},
        {"{'provider':{'ignore':null}}", "{'provider':{'ignore':['deepseek']}}"},
    };
    static const char *const refused[] = {"{'provider':{},'PROVIDER':{}}",
                                          "{'provider':[]}",
                                          "{'provider':'deepseek'}",
                                          "{'provider':{'ignore':['a'],'Ignore':null}}",
                                          "{'provider':{'only':[],'only':[]}}",
                                          "--boundary",
                                          "{'model':'openrouter/fusion'}",
                                          "{'plugins':[{'id':'fusion'}]}",
                                          "{'tools':[{'type':'openrouter:subagent'}]}"};

    for (size_t i = 0; i < COUNT_OF(rewrites); i++)
        assert_string_equal(review(RULES, "eu.openrouter.ai", "/api" CHAT, rewrites[i][0]), rewrites[i][1]);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_says(review("allow: [{host: openrouter.ai, remote_tools: true}]", "openrouter.ai", "/api" CHAT,
                           refused[i]),
                    "unreadable");
    assert_says(review("allow: [{host: openrouter.ai, remote_tools: true}]", "openrouter.ai", "/api" CHAT,
                       "{'tools':[{'type':'openrouter:web_search'}]}"),
                "'ignore':['deepseek']");
    assert_says(review(RULES, "openrouter.ai", "/api/v1/batches", "{}"), "only in inference");
}

static bool serves_models(const char *yaml, const char *host)
{
    struct policy *policy = rules(yaml);
    const struct binding *binding = binding_of(policy, host);
    bool serves = binding && binding->is_model_api;

    policy_free(policy);
    return serves;
}

static void model_host_is_known_whichever_rule_allows_it(void **state)
{
    assert_true(serves_models("allow: ['*']", "openrouter.ai"));
    assert_true(serves_models("allow: [{host: openrouter.ai, model_api: false}]", "openrouter.ai:8443"));
    assert_true(serves_models("", "gpu:11434"));
    assert_true(serves_models("allow: [{host: llm.test, to: '10.0.0.1:11434'}]", "llm.test"));
    assert_true(serves_models("allow: [{host: '127.0.0.1:81', model_api: true}]", "[::1]:81"));
    assert_false(serves_models("allow: ['*', 'localhost:1234']", "localhost:1234"));
    assert_false(serves_models("allow: ['*']", "example.com"));

    static const char *const places[][2] = {
        {"0.0.0.0:81", "localhost:81"}, {":81", "127.0.0.1:81"}, {"https://gpu/", "gpu"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        setenv("OLLAMA_HOST", places[i][0], true);
        assert_true(serves_models("", places[i][1]));
        assert_false(serves_models("", "other.example:81"));
    }
    unsetenv("OLLAMA_HOST");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_sends_a_provider_elsewhere_is_refused_by_name),
        cmocka_unit_test(no_spelling_hides_a_remote_tool),
        cmocka_unit_test(text_inline_data_and_the_agents_own_tools_pass_unchanged),
        cmocka_unit_test(url_passes_only_where_the_box_could_go_itself),
        cmocka_unit_test(what_servers_could_read_otherwise_is_refused),
        cmocka_unit_test(cloud_model_needs_ollamas_host_to_be_allowed),
        cmocka_unit_test(openrouter_is_told_to_ignore_deepseek),
        cmocka_unit_test(model_host_is_known_whichever_rule_allows_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
