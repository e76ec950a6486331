#include "unit.h"

#include "lib/base/memory.h"
#include "lib/wire/json_walk.h"

static bool enters(struct cursor path)
{
    return !cursor_equals(path, "/skipped");
}

static void note_value(void *notes, const struct json_value *value)
{
    text_printf(notes, "%.*s=%c ", CURSOR_FORMAT(value->path), value->text.data[0]);
}

static bool walks(struct cursor document, const char *expected)
{
    struct text notes = {0};
    bool is_read = json_walk(document, &(struct json_visitor){enters, note_value, &notes});

    if (expected)
        assert_string_equal(text_string(&notes), expected);
    text_free(&notes);
    return is_read;
}

static void every_value_is_shown_under_a_folded_path(void **state)
{
    assert_true(walks(
        cursor_of(
            "{\"Image_URL\":[{\"\\u0075rl\":\"a\"},1],\"skipped\":{\"b\":2},\"a/b\":null,\"a/b\":true}"),
        "/imageurl/url=\" /imageurl={ /imageurl=1 /imageurl=[ /ab=n /ab=t ={ "));
    assert_true(walks(cursor_of("{\"tool\\u017f\":0,\"url\\u0000\":0}"), "/?=0 /?=0 ={ "));
}

static void only_strict_json_is_read(void **state)
{
    static const char *const bad[] = {"",           "{",      "{a:1}",          "{'a':1}",        "[1,]",
                                      "{\"a\":1,}", "{} {}",  "[01]",           "[1.]",           "[NaN]",
                                      "[+1]",       "[1e]",   "\"\\x\"",        "\"\\u12\"",      "\"\n\"",
                                      "\"\\\"",     "/**/{}", "\xef\xbb\xbf{}", "{\"skipped\":[}"};

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(walks(cursor_of(bad[i]), NULL));
    assert_true(walks(cursor_of(" [-0.5E+3, \"\\ud83d \\u0000 \\/\xff\", {}, [], false]\r\n"), NULL));
}

static void every_byte_is_noticed_at_every_place_in_a_string(void **state)
{
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        for (size_t place = 1; place < 20; place++) {
            char string[] = "\"xxxxxxxx\xffxxxxxxxxxxxxxxx\"";

            string[place] = (char)byte;
            assert_int_equal(walks((struct cursor){string, sizeof string - 1}, NULL),
                             byte >= ' ' && byte != '"' && byte != '\\');
        }
    }
}

static bool walks_repeated(const char *start, const char *opening, const char *closing, size_t count,
                           const char *end)
{
    struct text document = {0};

    text_add(&document, start);
    for (size_t i = 0; i < 2 * count; i++)
        text_add(&document, i < count ? opening : closing);
    text_add(&document, end);

    bool is_read = walks(text_cursor(&document), NULL);
    text_free(&document);
    return is_read;
}

static void depth_and_values_have_limits(void **state)
{
    assert_true(walks_repeated("", "[", "]", JSON_DEPTH_LIMIT, ""));
    assert_false(walks_repeated("", "[", "]", JSON_DEPTH_LIMIT + 1, ""));
    assert_true(walks_repeated("{\"skipped\":[", "0,", "", JSON_VALUE_LIMIT - 3, "0]}"));
    assert_false(walks_repeated("{\"skipped\":[", "0,", "", JSON_VALUE_LIMIT - 2, "0]}"));
}

static void long_name_is_odd(void **state)
{
    char *document = format_string("{\"%0*d\":0}", JSON_NAME_LIMIT + 1, 0);

    assert_true(walks(cursor_of(document), "/?=0 ={ "));
    free(document);
}

static void escapes_are_undone_and_broken_ones_kept(void **state)
{
    struct text plain = {0};

    json_unescape(cursor_of("a\\n\\\\n\\/\\u0041\\u00e9\\u20ac\\q\\"), &plain);
    assert_string_equal(text_string(&plain), "a\n\\n/A\xc3\xa9\xe2\x82\xac\\q\\");
    text_free(&plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_is_shown_under_a_folded_path),
        cmocka_unit_test(only_strict_json_is_read),
        cmocka_unit_test(every_byte_is_noticed_at_every_place_in_a_string),
        cmocka_unit_test(depth_and_values_have_limits),
        cmocka_unit_test(long_name_is_odd),
        cmocka_unit_test(escapes_are_undone_and_broken_ones_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
