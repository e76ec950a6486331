#include "unit.h"

#include "lib/base/text.h"
#include "lib/wire/client_hello.h"

enum { SERVER_NAME = 0, KEY_SHARE = 51, ENCRYPTED_HELLO = 0xfe0d };

static void add_number(struct text *text, size_t width, size_t number)
{
    while (width--)
        text_add_bytes(text, (struct cursor){&(char){(char)(number >> 8 * width)}, 1});
}

static void add_vector(struct text *text, size_t width, struct cursor content)
{
    add_number(text, width, content.size);
    text_add_bytes(text, content);
}

static void add_filler(struct text *extensions, unsigned type, size_t size)
{
    add_number(extensions, 2, type);
    add_number(extensions, 2, size);
    text_printf(extensions, "%*s", (int)size, "");
}

static void add_names(struct text *extensions, struct cursor name, size_t count)
{
    add_number(extensions, 2, SERVER_NAME);
    add_number(extensions, 2, count * (name.size + 3) + 2);
    add_number(extensions, 2, count * (name.size + 3));
    while (count--) {
        add_number(extensions, 1, 0);
        add_vector(extensions, 2, name);
    }
}

/* Frees the extensions. */
static struct text make_records(struct text *extensions, size_t record_size)
{
    struct text body = {0}, handshake = {0}, wire = {0};

    text_printf(&body, "\x03\x03%32s", "");
    add_vector(&body, 1, cursor_of(""));
    add_vector(&body, 2, cursor_of("\x13\x01"));
    add_vector(&body, 1, (struct cursor){"", 1});
    add_vector(&body, 2, text_cursor(extensions));
    add_number(&handshake, 1, 1);
    add_vector(&handshake, 3, text_cursor(&body));
    for (struct cursor rest = text_cursor(&handshake); rest.size;) {
        text_add(&wire, "\x16\x03\x01");
        add_vector(&wire, 2, cursor_take_at_most(&rest, record_size));
    }
    text_free(extensions);
    text_free(&body);
    text_free(&handshake);
    return wire;
}

static enum parse_result parse(struct text *extensions, size_t record_size, struct client_hello *hello)
{
    struct text wire = make_records(extensions, record_size);
    enum parse_result result = client_hello_parse(text_cursor(&wire), hello);

    text_free(&wire);
    return result;
}

static void name_is_found_however_the_hello_is_cut(void **state)
{
    for (uint64_t round = 1; round < 300; round++) {
        struct text extensions = {0};
        struct client_hello hello;
        uint64_t seed = round * 7919;

        add_filler(&extensions, KEY_SHARE, choose(&seed, 5000));
        add_names(&extensions, cursor_of("API.Example.com."), 1);
        add_filler(&extensions, ENCRYPTED_HELLO, choose(&seed, 300));

        struct text wire = make_records(&extensions, 1 + choose(&seed, round));
        assert_int_equal(client_hello_parse((struct cursor){wire.data, choose(&seed, wire.size)}, &hello),
                         PARSE_INCOMPLETE);
        assert_int_equal(client_hello_parse(text_cursor(&wire), &hello), PARSE_DONE);
        assert_true(hello.has_name);
        assert_string_equal(hello.name.name, "api.example.com");
        text_free(&wire);
    }
}

static void hello_that_could_name_two_hosts_is_refused(void **state)
{
    struct text extensions = {0};
    struct client_hello hello;

    add_names(&extensions, cursor_of("a.example"), 2);
    assert_int_equal(parse(&extensions, 1000, &hello), PARSE_MALFORMED);
    add_names(&extensions, cursor_of("a.example"), 1);
    add_names(&extensions, cursor_of("b.example"), 1);
    assert_int_equal(parse(&extensions, 1000, &hello), PARSE_MALFORMED);
    add_names(&extensions, (struct cursor){"a.example\0.b.example", 20}, 1);
    assert_int_equal(parse(&extensions, 1000, &hello), PARSE_MALFORMED);
}

static void hello_past_the_limit_is_refused(void **state)
{
    struct text extensions = {0};
    struct client_hello hello;

    add_filler(&extensions, KEY_SHARE, 20000);
    assert_int_equal(parse(&extensions, 1, &hello), PARSE_TOO_LARGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(name_is_found_however_the_hello_is_cut),
        cmocka_unit_test(hello_that_could_name_two_hosts_is_refused),
        cmocka_unit_test(hello_past_the_limit_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
