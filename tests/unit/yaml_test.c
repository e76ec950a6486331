#include "rules.h"

#include "lib/base/text.h"
#include "lib/base/yaml.h"

static struct yaml_node *parse(const char *source)
{
    struct yaml_node *root = yaml_parse("a.yaml", cursor_of(source), NULL);

    assert_non_null(root);
    return root;
}

static void assert_refused(const char *source, const char *message)
{
    struct error error;

    assert_null(yaml_parse("a.yaml", cursor_of(source), &error));
    assert_says(error.text, message);
}

static void assert_spans(const char *source, const struct yaml_node *node, const char *expected)
{
    assert_int_equal(node->end - node->start, strlen(expected));
    assert_memory_equal(source + node->start, expected, strlen(expected));
}

static void offsets_count_bytes_past_a_bom_crlf_and_wide_characters(void **state)
{
    const char *source = "\xef\xbb\xbf# caf\xc3\xa9 \xf0\x9f\x94\x92\r\nflow: [\"\xc3\xa9\", b ] # c\r\n"
                         "block:\r\n  - x\r\n  - y # z\r\n\r\n# end\r\n";
    struct yaml_node *root = parse(source);
    const struct yaml_node *flow = yaml_member(root, "flow"), *block = yaml_member(root, "block");

    assert_spans(source, flow, "[\"\xc3\xa9\", b ]");
    assert_spans(source, flow->items[1], "b");
    assert_spans(source, block->key, "block");
    assert_spans(source, block, "- x\r\n  - y");
    assert_int_equal(block->items[1]->line, 5);
    assert_int_equal(block->items[1]->column, 5);
    yaml_release(root);
}

static void tags_and_quotes_are_reported_and_never_acted_on(void **state)
{
    struct yaml_node *root = parse("a: !!js process.exit()\nb: 'null'\nc: null\nd:\ne: true");

    assert_string_equal(yaml_member(root, "a")->tag, "tag:yaml.org,2002:js");
    assert_string_equal(yaml_string(root, "a"), "process.exit()");
    assert_false(yaml_expect_scalar(yaml_member(root, "a"), NULL));
    assert_string_equal(yaml_string(root, "b"), "null");
    assert_false(yaml_member(root, "b")->is_plain);
    assert_int_equal(yaml_member(root, "c")->kind, NODE_NULL);
    assert_int_equal(yaml_member(root, "d")->kind, NODE_NULL);
    assert_true(yaml_member(root, "e")->is_plain);
    yaml_release(root);
}

static void alias_is_a_copy_under_its_own_key(void **state)
{
    struct yaml_node *root = parse("a: &x {k: [v]}\nb: *x");

    assert_int_equal(yaml_member(yaml_member(root, "b"), "k")->line, 2);
    assert_string_equal(yaml_member(yaml_member(root, "b"), "k")->items[0]->text, "v");
    yaml_release(root);
    assert_refused("a: &x [*x]", "a.yaml:1:8: YAML reads a leading *");
}

static void slips_get_their_place_cause_and_fix(void **state)
{
    assert_refused("a:\n  - *.example.com\n",
                   "a.yaml:2:5: YAML reads a leading * as an alias; write \"*.example.com\" in quotes");
    assert_refused("a:\n\t- b\n", "a.yaml:2:1: YAML does not take a tab here; use spaces");
    assert_refused("a:\n  - [::1]:80\n", "put an IPv6 address in quotes");
    assert_refused("a: 1\nb: 2\na: 3\n", "a.yaml:3:1: \"a\" is given twice, first on line 1");
    assert_refused("```yaml\na: 1\n```\n", "Markdown fence");
    assert_refused("a: 1\n  b:\xc2\xa0x: 2\n", "no-break space");
    assert_refused("- a:\xc2\xa0x\n  b: 2\n", "no-break space");
    assert_refused("a: 1\n---\nb: 2\n", "a.yaml:2:1: a second document");
    assert_refused("a: 1\nb: caf\xe9 x\n", "a.yaml:2: this is not UTF-8");
    assert_refused("a: \"x\\0y\"", "NUL");
    assert_refused("a: \"x\nb: 2\n", "a.yaml:1:4:");
}

static void nesting_past_the_limit_is_refused(void **state)
{
    struct text source = {0};

    for (int i = 0; i < 100000; i++)
        text_add(&source, "[");
    assert_refused(text_string(&source), "nested deeper than the limit");
    text_free(&source);
}

static void aliases_cannot_multiply_past_the_limit(void **state)
{
    struct text source = {0};

    text_printf(&source, "a0: &a0 x%060000d\n", 0);
    for (int i = 1; i < 40; i++)
        text_printf(&source, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_refused(text_string(&source), "more than the limit");
    text_free(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_count_bytes_past_a_bom_crlf_and_wide_characters),
        cmocka_unit_test(tags_and_quotes_are_reported_and_never_acted_on),
        cmocka_unit_test(alias_is_a_copy_under_its_own_key),
        cmocka_unit_test(slips_get_their_place_cause_and_fix),
        cmocka_unit_test(nesting_past_the_limit_is_refused),
        cmocka_unit_test(aliases_cannot_multiply_past_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
