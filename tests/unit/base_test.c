#include "unit.h"

#include <string.h>

#include "lib/base/arena.h"
#include "lib/base/json.h"
#include "lib/base/memory.h"
#include "lib/base/options.h"
#include "lib/base/ordinary.h"
#include "lib/base/places.h"
#include "lib/base/siphash.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

static void assert_escaped(void (*escape)(struct text *, struct cursor), const char *raw,
                           const char *expected)
{
    struct text text = {0};

    escape(&text, cursor_of(raw));
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
}

static void hostile_bytes_stay_text(void **state)
{
    assert_escaped(text_add_printable, "a\x1b[2J\xc2\x9b\xff \xc3\xa9", "a\\x1b[2J\\xc2\\x9b\\xff \xc3\xa9");
    assert_escaped(text_add_printable, "\xe2\x80\x8f", "\\xe2\\x80\\x8f");
    assert_escaped(text_add_json, "\"\\\n\xff", "\"\\\"\\\\\\u000a\\ufffd\"");
    assert_escaped(text_add_markup, "<a b='\"&\x01", "&#60;a b=&#39;&#34;&#38;\\x01");
    assert_escaped(text_add_shell_word, "it's $HOME", "'it'\\''s $HOME'");
}

static void any_bytes_make_a_json_string_that_parses(void **state)
{
    uint64_t seed = 1;

    for (int round = 0; round < 5000; round++) {
        char bytes[12];
        struct text text = {0};

        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)choose(&seed, 256);
        text_add_json(&text, (struct cursor){bytes, sizeof bytes});

        cJSON *value = json_parse(text_cursor(&text), NULL);
        assert_true(cJSON_IsString(value));
        cJSON_Delete(value);
        text_free(&text);
    }
}

static void json_that_readers_could_disagree_on_is_refused(void **state)
{
    static const char *const documents[] = {"{\"a\":1,\"a\":2}",
                                            "[{\"a\":1,\"\\u0061\":2}]",
                                            "\"a\\u0000b\"",
                                            "\"\xff\"",
                                            "\"\xed\xa0\x80\"",
                                            "\"\xc0\xaf\"",
                                            "{} {}",
                                            ""};

    for (size_t i = 0; i < COUNT_OF(documents); i++)
        assert_null(json_parse(cursor_of(documents[i]), NULL));
}

static void numbers_never_overflow(void **state)
{
    uint64_t number;

    assert_true(cursor_to_number(cursor_of("18446744073709551615"), 10, UINT64_MAX, &number));
    assert_false(cursor_to_number(cursor_of("18446744073709551616"), 10, UINT64_MAX, &number));
    assert_false(cursor_to_number(cursor_of("7"), 10, 5, &number));
    assert_false(cursor_to_number(cursor_of("+1"), 10, 5, &number));
    assert_false(cursor_to_number(cursor_of(""), 10, 5, &number));
}

/* The reference implementation's key and inputs are the bytes 0, 1, 2 and so on. */
static void siphash_gives_the_published_values(void **state)
{
    static const uint64_t key[] = {0x0706050403020100, 0x0f0e0d0c0b0a0908};
    static const char bytes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};

    assert_int_equal(siphash(key, (struct cursor){bytes, 0}), 0x726fdb47dd0e0e31);
    assert_int_equal(siphash(key, (struct cursor){bytes, 8}), 0x93f5f5799a932462);
    assert_int_equal(siphash(key, (struct cursor){bytes, 15}), 0xa129ca6149be45e5);
}

static void words_are_ordinary_and_credentials_are_not(void **state)
{
    static const char *const ordinary[] = {"",
                                           "EMPTY",
                                           "ollama",
                                           "sk-1234",
                                           "lm-studio",
                                           "not-needed",
                                           "Placeholder",
                                           "sk-no-key-required",
                                           "YOUR_API_KEY_HERE",
                                           "token-abc123",
                                           "12345678"};
    static const char *const others[] = {"x7Kp2mQ9",  "qwhzkdmvnrtplsxa",  "5f0c1d7e9a2b",
                                         "p@ssw0rd!", "my-own-passphrase", "4111111111111111"};

    for (size_t i = 0; i < COUNT_OF(ordinary); i++)
        assert_true(is_ordinary_text(cursor_of(ordinary[i])));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(is_ordinary_text(cursor_of(others[i])));
}

static void table_agrees_with_an_array(void **state)
{
    static char values[500];
    void *expected[COUNT_OF(values)] = {0};
    struct table table = {0};
    uint64_t seed = 2;

    for (int round = 0; round < 20000; round++) {
        size_t index = choose(&seed, COUNT_OF(values));
        struct cursor key = {(const char *)&index, sizeof index};
        void *value = choose(&seed, 3) ? &values[choose(&seed, COUNT_OF(values))] : NULL;

        assert_ptr_equal(table_get(&table, key), expected[index]);
        assert_ptr_equal(value ? table_put(&table, key, value) : table_remove(&table, key), expected[index]);
        expected[index] = value;
    }
    table_free(&table, NULL);
}

static void arena_pieces_are_zeroed_aligned_and_apart(void **state)
{
    static const char zeros[40000];
    struct cursor *pieces = NULL;
    struct arena arena = {0};
    uint64_t seed = 3;
    size_t count = 0;

    for (; count < 2000; count++) {
        size_t size = choose(&seed, count % 50 ? 100 : sizeof zeros);
        char *piece = arena_allocate(&arena, size);

        assert_int_equal((uintptr_t)piece % sizeof(uint64_t), 0);
        assert_memory_equal(piece, zeros, size);
        pieces = arena_grow_array(&arena, pieces, count, sizeof *pieces);
        pieces[count] = (struct cursor){memset(piece, (char)(count % 127 + 1), size), size};
    }
    while (count--)
        for (size_t i = 0; i < pieces[count].size; i++)
            assert_int_equal(pieces[count].data[i], count % 127 + 1);
    assert_string_equal(arena_copy(&arena, (struct cursor){"abc", 2}), "ab");
    assert_null(arena_copy(&arena, cursor_of(NULL)));
    arena_free(&arena);
}

static void project_name_cannot_leave_its_folder(void **state)
{
    static const char *const names[] = {"..", "a/b", ".hidden", "", "Acme", "a b"};
    struct places places;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(places_find(&places, names[i], NULL));
    assert_true(places_find(&places, "acme-2", NULL));
    assert_true(cursor_ends_with(cursor_of(places.allowlist), "/dsh-airlock/projects/acme-2/allowlist.yaml"));
    places_free(&places);
}

static void options_may_follow_operands_until_one_takes_the_rest(void **state)
{
    static const struct option_spec specs[] = {{"--log", "FILE"}, {"--exec", .takes_rest = true}, {0}};
    struct arguments arguments;

    assert_true(
        arguments_parse(&arguments, specs, (char *[]){"a", "--log=x", "--exec", "ls", "--log", NULL}, NULL));
    assert_string_equal(arguments_get(&arguments, "--log"), "x");
    assert_int_equal(arguments.operands.count, 1);
    assert_string_equal(arguments.rest.items[1], "--log");
    arguments_free(&arguments);
    assert_false(arguments_parse(&arguments, specs, (char *[]){"--log", "--exec", NULL}, NULL));
    arguments_free(&arguments);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hostile_bytes_stay_text),
        cmocka_unit_test(any_bytes_make_a_json_string_that_parses),
        cmocka_unit_test(json_that_readers_could_disagree_on_is_refused),
        cmocka_unit_test(numbers_never_overflow),
        cmocka_unit_test(siphash_gives_the_published_values),
        cmocka_unit_test(words_are_ordinary_and_credentials_are_not),
        cmocka_unit_test(table_agrees_with_an_array),
        cmocka_unit_test(arena_pieces_are_zeroed_aligned_and_apart),
        cmocka_unit_test(project_name_cannot_leave_its_folder),
        cmocka_unit_test(options_may_follow_operands_until_one_takes_the_rest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
