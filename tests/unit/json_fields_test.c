#include "unit.h"

#include "lib/base/text.h"
#include "lib/wire/json_fields.h"

static void note_field(void *notes, const char *name, const char *value)
{
    if (value)
        text_printf(notes, "=%.12s", value);
    else
        text_printf(notes, " %s", name);
}

static void assert_fields(const char *document, const char *expected)
{
    for (uint64_t round = 1; round < 100; round++) {
        struct json_fields fields = {0};
        struct text notes = {0};
        uint64_t seed = round;

        for (struct cursor rest = cursor_of(document); rest.size;)
            json_fields_scan(&fields, cursor_take_at_most(&rest, choose(&seed, round + 1)), note_field,
                             &notes);
        assert_string_equal(text_string(&notes), expected);
        assert_true(json_fields_are_over(&fields));
        text_free(&notes);
    }
}

static void only_top_level_fields_are_found(void **state)
{
    assert_fields("{\"a\":[{\"model\":\"no\"},\"}\"],\"b\":\"\\\",\\\\\",\"n\":1,\"model\":\"yes\"}",
                  " a b=\",\\ n model=yes");
}

static void runs_of_backslashes_are_counted_across_pieces(void **state)
{
    assert_fields("{\"a\":\"\\\\\\\\\",\"b\":\"\\\\\\\"\\\"\",\"c\":\"\\n\",\"d\":\"\"}",
                  " a=\\\\ b=\\\"\" c=\n d=");
}

static void escapes_and_a_byte_order_mark_hide_no_field(void **state)
{
    assert_fields("\xef\xbb\xbf \n{ \"\\u0064sh_session_log\" : null }", " dsh_session_log");
}

static void what_is_not_an_object_has_no_fields(void **state)
{
    assert_fields("[{\"a\":1}]", "");
    assert_fields("a={\"b\":1}", "");
}

static void field_after_a_long_string_is_found(void **state)
{
    struct text document = {0};

    text_printf(&document, "{\"a\":\"%05000d\",\"b\":2}", 0);
    assert_fields(document.data, " a=000000000000 b");
    text_free(&document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_top_level_fields_are_found),
        cmocka_unit_test(runs_of_backslashes_are_counted_across_pieces),
        cmocka_unit_test(escapes_and_a_byte_order_mark_hide_no_field),
        cmocka_unit_test(what_is_not_an_object_has_no_fields),
        cmocka_unit_test(field_after_a_long_string_is_found),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
