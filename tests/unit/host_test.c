#include "rules.h"

#include "lib/base/memory.h"
#include "lib/policy/pattern.h"
#include "lib/policy/url.h"

static void assert_canonical(const char *spelling, const char *name)
{
    struct host host;

    assert_true(host_parse(cursor_of(spelling), &host, NULL));
    assert_string_equal(host.name, name);
}

static void name_has_one_canonical_form(void **state)
{
    assert_canonical("API.DeepSeek.COM.", "api.deepseek.com");
    assert_canonical("_acme.xn--bcher-kva.example", "_acme.xn--bcher-kva.example");
    assert_canonical("1.2.3.example", "1.2.3.example");
}

static void name_that_could_be_read_in_two_ways_is_refused(void **state)
{
    static const char *const bad[] = {
        "",          ".",        "a..b",       "a.b..", ".a",       "a b",        "a%2eb",        "a@b",
        "a\\b",      "a/b",      "a\n",        "-a.b",  "a-.b",     "*.a",        "b\xc3\xbc.de", "1.2.3.4.5",
        "256.1.1.1", "1.2.3.09", "a.1",        "a.0x1", "0x",       "4294967296", "[a.b]",        "[1.2.3.4]",
        "[::1",      "::1]",     "fe80::1%lo", "a:80",  "1.2.3.4 x"};
    struct host host;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_string_equal(host_parse(cursor_of(bad[i]), &host, NULL) ? bad[i] : "refused", "refused");
    assert_false(host_parse((struct cursor){"a.com\0.b.com", 12}, &host, NULL));
    assert_false(host_parse((struct cursor){"::1\0x", 5}, &host, NULL));
}

static void name_and_label_have_their_limits(void **state)
{
    char name[HOST_NAME_SIZE];
    struct host host;

    memset(name, 'a', sizeof name);
    assert_true(host_parse((struct cursor){name, 63}, &host, NULL));
    assert_false(host_parse((struct cursor){name, 64}, &host, NULL));
    name[60] = name[120] = name[180] = name[240] = '.';
    assert_true(host_parse((struct cursor){name, 253}, &host, NULL));
    assert_false(host_parse((struct cursor){name, 254}, &host, NULL));
}

static void every_spelling_of_an_address_is_that_address(void **state)
{
    uint64_t seed = 1;

    for (int i = 0; i < 2000; i++) {
        unsigned a = 1 + choose(&seed, 255), b = choose(&seed, 256), c = choose(&seed, 256),
                 d = choose(&seed, 256);
        unsigned whole = a << 24 | b << 16 | c << 8 | d;
        struct strings forms = {0};

        strings_printf(&forms, "%u.%u.%u.%u", a, b, c, d);
        strings_printf(&forms, "%u", whole);
        strings_printf(&forms, "0X%x", whole);
        strings_printf(&forms, "0%o.0x%x.%u.000%o.", a, b, c, d);
        strings_printf(&forms, "%u.%u", a, whole & 0xffffff);
        strings_printf(&forms, "%u.%u.%u", a, b, whole & 0xffff);
        strings_printf(&forms, "[::FFFF:%s]", forms.items[0]);
        strings_printf(&forms, "::%s", forms.items[0]);
        strings_printf(&forms, "64:ff9b::%x:%x", whole >> 16, whole & 0xffff);
        for (size_t form = 0; form < forms.count; form++)
            assert_canonical(forms.items[form], forms.items[0]);
        strings_free(&forms);
    }
    assert_canonical("[0:0:0:0:0:0:0:1]", "::1");
}

static void assert_scope(enum address_scope scope, const char *addresses)
{
    struct cursor rest = cursor_of(addresses), text;
    struct address address;

    while (cursor_take_item(&rest, ' ', &text)) {
        assert_true(address_parse(text, &address));
        assert_string_equal(address_scope(&address) == scope ? "" : text.data, "");
    }
}

static void ranges_end_where_they_should(void **state)
{
    assert_scope(SCOPE_LOOPBACK, "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1");
    assert_scope(SCOPE_LINK_LOCAL,
                 "169.254.169.254 fe80::1 febf::1 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe:: "
                 "fd00:ec2::254 100.100.100.200 168.63.129.16");
    assert_scope(SCOPE_PRIVATE,
                 "0.0.0.0 0.1.2.3 :: 10.0.0.1 100.64.0.0 100.127.255.255 172.16.0.0 172.31.255.255 "
                 "192.168.0.1 192.0.0.192 224.0.0.1 255.255.255.255 fc00::1 fdff::1 fec0::1 ff02::1 "
                 "64:ff9b::10.0.0.1 64:ff9b::127.0.0.1 64:ff9b:1::1 2002:c0a8:1::1 ::10.0.0.1 2001::1");
    assert_scope(SCOPE_PUBLIC,
                 "1.0.0.0 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 192.0.2.1 "
                 "2001:db8::1 64:ff9b::192.0.2.1 2002:c000:201::1");
}

static void addresses_that_vpns_invent_are_public(void **state)
{
    assert_scope(SCOPE_PUBLIC, "198.18.0.1 198.19.255.255 fdfe:dcba:9876::1 fdfe:dcba:9876:ffff::1");
    assert_scope(SCOPE_PRIVATE, "fdfe:dcba:9877::1");
}

static void endpoint_survives_text_and_socket_forms(void **state)
{
    static const char *const good[] = {"192.0.2.1:1", "[2001:db8::1]:65535"};
    static const char *const bad[] = {"a:0", "a:65536", "a:", "a:+1", "a:1:2", "::1", "[::1]x:1", ":1", "a"};
    char text[ENDPOINT_TEXT_SIZE];
    struct sockaddr_storage storage;
    struct endpoint back;

    for (size_t i = 0; i < COUNT_OF(good); i++) {
        struct endpoint endpoint = endpoint_of(good[i]);
        struct address address;

        address_to_socket(&endpoint.host.address, endpoint.port, &storage);
        assert_true(address_from_socket((struct sockaddr *)&storage, &address, &back.port));
        back.host = host_of_address(&address);
        assert_string_equal(endpoint_format(&back, text), good[i]);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(endpoint_parse(cursor_of(bad[i]), 0, &back, NULL));
}

static void url_names_the_host_that_a_client_would_dial(void **state)
{
    static const char *const bad[] = {"ftp://a/", "http://", "http://a\\@b/", "http://a@b@c/", "http://a:x/"};
    struct url url;

    assert_true(url_parse(cursor_of("HTTPS://good.example:x@Other.Example?q=@b"), &url, NULL));
    assert_string_equal(url.endpoint.host.name, "other.example");
    assert_int_equal(url.endpoint.port, 443);
    assert_true(cursor_equals(url.user_info, "good.example:x") && cursor_equals(url.rest, "?q=@b"));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(url_parse(cursor_of(bad[i]), &url, NULL));
}

static void pattern_has_one_canonical_form(void **state)
{
    static const char *const forms[][2] = {{"https://Example.com/", "example.com"},
                                           {"http://localhost:11434", "localhost:11434"},
                                           {"*.Example.com.:8443", "*.example.com:8443"},
                                           {".ORG", ".org"},
                                           {"*", "*"},
                                           {"*:22", "*:22"},
                                           {"::1", "[::1]"},
                                           {"0x7f.1:80", "127.0.0.1:80"}};
    char text[PATTERN_TEXT_SIZE];
    struct pattern pattern;

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_true(pattern_parse(cursor_of(forms[i][0]), &pattern, NULL));
        assert_string_equal(pattern_format(&pattern, text), forms[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(name_has_one_canonical_form),
        cmocka_unit_test(name_that_could_be_read_in_two_ways_is_refused),
        cmocka_unit_test(name_and_label_have_their_limits),
        cmocka_unit_test(every_spelling_of_an_address_is_that_address),
        cmocka_unit_test(ranges_end_where_they_should),
        cmocka_unit_test(addresses_that_vpns_invent_are_public),
        cmocka_unit_test(endpoint_survives_text_and_socket_forms),
        cmocka_unit_test(url_names_the_host_that_a_client_would_dial),
        cmocka_unit_test(pattern_has_one_canonical_form),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
