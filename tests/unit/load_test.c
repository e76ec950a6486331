#include "rules.h"

#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/policy/set_digest.h"

static int clear_proxy_variables(void **state)
{
    return unsetenv("HTTPS_PROXY") | unsetenv("https_proxy") | unsetenv("NO_PROXY") | unsetenv("no_proxy");
}

static void assert_refused(const char *yaml, const char *message)
{
    struct error error;

    assert_null(try_rules(yaml, &error));
    assert_says(error.text, message);
    assert_null(strstr(error.text, "secret"));
}

static void bad_file_is_refused_with_its_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"\nalow: [a.com]", "a.yaml:2:1: unknown key \"alow\"; did you mean \"allow\"?"},
        {"allow:\n- host: a.com\n  method: [GET]",
         "a.yaml:3:3: unknown key \"method\"; did you mean \"methods\"?"},
        {"allow_if_inspected: [a.com]", "unknown key"},
        {"deny: [{host: a.com, paths: [/x]}]", "unknown key \"paths\""},
        {"version: 2\nnew: x", "a.yaml:1:10: this program reads only"},
        {"a.com\nb.com", "allow --from FILE"},
        {"deny: a.com", "\"deny\" takes a list"},
        {"deny:\n- !a.com", "leading !"},
        {"deny:\n- a.com b.com", "one host"},
        {"allow:\n- \u201c*.a.com\u201d", "a.yaml:2:3: these quotes are curly"},
        {"allow:\n- b\xc3\xbc.de", "a.yaml:2:3: \"b\xc3\xbc.de\" has a character that is not ASCII"},
        {"allow: ['https://a.com/docs']", "no path"},
        {"allow: ['https://u:secret@a.com']", "no user"},
        {"allow: [10.0.0.0/8]", "range"},
        {"allow: ['a*.com']", "first part"},
        {"allow: [.10.0.0.1]", "no subdomains"},
        {"allow: [8080]", "localhost:8080"},
        {"allow:\n- a.com: 22", "no space after the colon"},
        {"allow: [{private: true}]", "names no host"},
        {"allow: [{host: a.com, private: maybe}]", "true or false"},
        {"allow: [{host: a.com, methods: []}]", "is empty"},
        {"allow:\n- host: a.com\n  paths:", "is empty"},
        {"allow: [{host: a.com, methods: 'GET POST'}]", "not an HTTP method"},
        {"allow: [{host: a.com, paths: [v1]}]", "starts with /"},
        {"allow: [{host: a.com, paths: ['/*a*a*a*a*']}]", "limit"},
        {"allow: [{host: a.com, key: sk-secret}]", "key set NAME"},
        {"allow: [{host: '*', key: K}]", "anyone's server"},
        {"allow: [{host: a.com, header: x}]", "go with a key"},
        {"allow: [{host: a.com, key: K, header: 'x: y'}]", "name alone"},
        {"allow: [{host: a.com, to: 'api.deepseek.com:443'}]", "not a name"},
        {"presets: [antropic]", "did you mean \"anthropic\"?"},
        {"presets: [deepseek]", "always trapped"},
        {"presets: [trap/deepseek]", "no preset"},
        {"upstream: {proxy: 'socks5://u:secret@p:1'}", "SOCKS"},
        {"upstream: {dns: [dns.example]}", "by its address"},
        {"upstream: {ca: missing.pem}", "missing.pem"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void rules_that_tie_must_agree(void **state)
{
    assert_refused("allow:\n- a.com\n- {host: A.com, private: true}",
                   "a.yaml:3:3: a.com conflicts with a.com on line 2");
    assert_refused("allow: [{host: .a.com, to: '10.0.0.1:1'}, {host: '*.a.com', to: '10.0.0.1:2'}]",
                   "conflicts");
    assert_refused("allow: [{host: a.com, key: A}, {host: a.com, key: B}]", "about the key");
    assert_refused("allow: [{host: a.com, methods: GET}, {host: a.com, methods: PUT}]", "about \"methods\"");
    assert_refused("allow: [{host: a.com, paths: /a}, {host: a.com, paths: /b}]", "about \"paths\"");
    policy_free(rules(
        "allow: [a.com, a.com, {host: a.com, methods: [GET, PUT]}, {host: a.com, methods: [put, get]}]"));
}

static bool hash_alike(const char *one, const char *other)
{
    struct policy *a = rules(one), *b = rules(other);
    bool alike = strcmp(policy_hash(a), policy_hash(b)) == 0;

    policy_free(a);
    policy_free(b);
    return alike;
}

static void hash_follows_meaning_and_not_spelling(void **state)
{
    assert_true(hash_alike("allow: [a.com, b.com]",
                           "\xef\xbb\xbf# c\r\nallow:\r\n- https://B.com/\r\n- a.com.\r\n- a.com"));
    assert_false(hash_alike("allow: [a.com]", "deny: [a.com]"));
    assert_false(hash_alike("allow: [a.com]", "allow: [{host: a.com, methods: GET}]"));
    assert_false(hash_alike("", "upstream: {proxy: 'p:1'}"));
    assert_true(hash_alike("upstream: {proxy: 'u:one@p:1'}", "upstream: {proxy: 'u:two@p:1'}"));
}

/* Logs are compared by it, across machines and versions. */
static void digest_of_a_set_is_fixed(void **state)
{
    struct text strings = {0};
    char hex[DIGEST_HEX_SIZE];

    for (int i = 0; i < 5000; i++)
        text_printf(&strings, "%d%c", i % 3000, '\0');
    set_digest(text_cursor(&strings), hex);
    assert_string_equal(hex, "fa91a6ad6b813d0159830853f1724b5d901bc4600b9e68015082c0cd6201c8a8");
    text_free(&strings);
}

static bool uses_proxy(const struct policy *policy, const char *target)
{
    struct endpoint endpoint = endpoint_of(target);

    return policy_uses_proxy(policy, &endpoint);
}

static void proxy_variables_apply_unless_the_file_names_a_proxy(void **state)
{
    static const char *const direct[] = {"a.com",    "x.a.com",   "b.com",       "x.c.com:8443",
                                         "10.1.2.3", "[fd00::1]", "localhost:1", "127.0.0.2"};
    static const char *const chained[] = {"xa.com", "x.c.com", "11.0.0.1"};

    setenv("https_proxy", "me:p%40ss@proxy.example:8080/", 1);
    setenv("NO_PROXY", "A.com, .b.com,,<local> *.c.com:8443,10.0.0.0/8,fd00::1", 1);

    struct policy *policy = rules(""), *own = rules("upstream: {proxy: 'http://own:1', no_proxy: [z.com]}");
    struct policy *none = rules("upstream: {proxy: none}");
    assert_string_equal(policy_upstream(policy)->proxy_credential, "me:p@ss");
    assert_int_equal(policy_upstream(policy)->proxy.port, 8080);
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        assert_false(uses_proxy(policy, direct[i]));
    for (size_t i = 0; i < COUNT_OF(chained); i++)
        assert_true(uses_proxy(policy, chained[i]));
    assert_true(uses_proxy(own, "a.com") && !uses_proxy(own, "z.com") && !uses_proxy(none, "xa.com"));
    policy_free(policy);
    policy_free(own);
    policy_free(none);
    setenv("HTTPS_PROXY", "socks5://u:secret@p:1", 1);
    assert_refused("", "cannot use HTTPS_PROXY");
    clear_proxy_variables(state);
}

static void company_roots_lie_beside_the_file_and_hold_no_key(void **state)
{
    char folder[] = "/tmp/airlock-load-XXXXXX";
    char *roots = format_string("%s/corp.pem", mkdtemp(folder)), *path = format_string("%s/a.yaml", folder);
    struct cursor content = cursor_of("upstream: {ca: corp.pem}");
    struct policy_source source = {.path = path, .content = &content};
    static const char *const files[][2] = {
        {"-----BEGIN CERTIFICATE-----\n", ""},
        {"0\x82", "no PEM certificate"},
        {"-----BEGIN CERTIFICATE-----\n-----BEGIN EC PRIVATE KEY-----\n", "private key"}};

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct error error = {""};

        assert_true(file_replace(roots, cursor_of(files[i][0]), 0600, NULL));

        struct policy *policy = policy_load(&source, &error);
        assert_says(error.text, files[i][1]);
        assert_string_equal(policy ? policy_upstream(policy)->roots : "", i == 0 ? files[i][0] : "");
        policy_free(policy);
    }
    assert_int_equal(unlink(roots) | rmdir(folder), 0);
    free(roots);
    free(path);
}

static void rules_for_a_run_add_to_the_file_without_undoing_it(void **state)
{
    struct cursor content =
        cursor_of("allow: [{host: a.com, to: '127.0.0.1:1'}, 'b.com:81', 'localhost:82',\n"
                  "  '127.0.0.1:82', 'localhost:83']\ndeny: [c.com, 'localhost:83']");
    struct policy *policy = policy_load(
        &(struct policy_source){
            .content = &content,
            .run_rules = "{\"allow\":[\"a.com:443\",{\"host\":\"b.com:81\",\"private\":true},\"c.com\"]}"},
        NULL);
    uint16_t ports[4];

    assert_non_null(decide(policy, "a.com").rule->detour);
    assert_true(decide(policy, "b.com:81").rule->is_private);
    assert_int_equal(decide(policy, "c.com").verdict, VERDICT_DENY);
    assert_int_equal(policy_local_ports(policy, ports, COUNT_OF(ports)), 1);
    assert_int_equal(ports[0], 82);
    policy_free(policy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_file_is_refused_with_its_line_and_cause),
        cmocka_unit_test(rules_that_tie_must_agree),
        cmocka_unit_test(hash_follows_meaning_and_not_spelling),
        cmocka_unit_test(digest_of_a_set_is_fixed),
        cmocka_unit_test(proxy_variables_apply_unless_the_file_names_a_proxy),
        cmocka_unit_test(company_roots_lie_beside_the_file_and_hold_no_key),
        cmocka_unit_test(rules_for_a_run_add_to_the_file_without_undoing_it),
    };

    return cmocka_run_group_tests(tests, clear_proxy_variables, NULL);
}
