#include "rules.h"

#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/policy/edit.h"

#define MARK " # added by airlock-proxy"

static char folder[] = "/tmp/airlock-edit-XXXXXX", *path;
static struct text content;
static struct error error;

static int make_folder(void **state)
{
    path = format_string("%s/a.yaml", mkdtemp(folder));
    return 0;
}

static int remove_folder(void **state)
{
    int status = unlink(path) | rmdir(folder);

    free(path);
    text_free(&content);
    return status;
}

static void save(const char *yaml)
{
    assert_true(file_replace(path, cursor_of(yaml), 0600, NULL));
}

static const char *saved(void)
{
    text_resize(&content, 0);
    assert_true(file_read(path, 1 << 20, &content, NULL));
    return text_string(&content);
}

static bool try_edit(struct edit edit, const char *words)
{
    struct cursor rest = cursor_of(words), word;
    bool done = true;

    error.text[0] = '\0';
    while (done && cursor_take_item(&rest, ' ', &word))
        done = edit_add_pasted(&edit, word, &error);
    done = done && edit_apply(&edit, path, &error);
    edit_free(&edit);
    return done;
}

static const char *after(struct edit edit, const char *words)
{
    try_edit(edit, words);
    assert_string_equal(error.text, "");
    return saved();
}

static const struct edit allowing = {EDIT_ALLOW}, removing = {EDIT_REMOVE};
static const struct edit allowing_privately = {EDIT_ALLOW, {.is_private = true}};

/* Files in many styles, each before and after allowing n.com. */
static const char *const styles[][2] = {
    {"# top\n\nallow:\n  - a.com # why\n\n  # later\ndeny: [d.com]\n",
     "# top\n\nallow:\n  - a.com # why\n  - n.com\n\n  # later\ndeny: [d.com]\n"},
    {"\xef\xbb\xbf"
     "allow: # \xc3\xa9\r\n- A.com\r\n",
     "\xef\xbb\xbf"
     "allow: # \xc3\xa9\r\n- A.com\r\n- n.com\r\n"},
    {"allow:\n    - host: a.com\n      methods:\n        - GET",
     "allow:\n    - host: a.com\n      methods:\n        - GET\n    - n.com"},
    {"allow:\n  - # a - b\n    host: a.com\n", "allow:\n  - # a - b\n    host: a.com\n  - n.com\n"},
    {"allow:\n  - # a.com\n", "allow:\n  - # a.com\n  - n.com\n"},
    {"allow:\ndeny:\n", "allow:\n  - n.com\ndeny:\n"},
    {"allow: # none\r", "allow: # none\r  - n.com\r"},
    {"allow: [ ] # c\n", "allow: [ n.com] # c\n"},
    {"allow: [a.com,]", "allow: [a.com, n.com,]"},
    {"allow: [\n  a.com # why\n]\n", "allow: [\n  a.com, n.com # why\n]\n"},
    {"# nothing\n", "# nothing\nallow:" MARK "\n  - n.com\n"},
    {"---\n  deny:\n  - d.com", "---\n  deny:\n  - d.com\n  allow:" MARK "\n    - n.com"},
    {"deny: [d.com]\r\n...\r\n# end\r\n", "deny: [d.com]\r\nallow:" MARK "\r\n  - n.com\r\n...\r\n# end\r\n"},
    {"---\n...", "---\nallow:" MARK "\n  - n.com\n..."},
};

static void allow_keeps_the_files_style_and_remove_undoes_it(void **state)
{
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        save(styles[i][0]);
        assert_string_equal(after(allowing, "n.com"), styles[i][1]);
        assert_string_equal(after(allowing, "https://N.com./"), styles[i][1]);
        assert_string_equal(after(removing, "n.com"), styles[i][0]);
        assert_string_equal(after(removing, "n.com"), styles[i][0]);
    }
}

static void any_edits_removed_in_any_order_give_the_file_back(void **state)
{
    const char *names[] = {"n.com", "*.o.com", "[::1]:81", ".p.com:22", "localhost:82", "null.", "brave"};
    uint64_t seed = 5;

    for (size_t round = 0; round < 2 * COUNT_OF(styles); round++) {
        const char *original = styles[round / 2][0];
        size_t first = choose(&seed, COUNT_OF(names)), step = 1 + choose(&seed, COUNT_OF(names) - 1);

        save(original);
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            bool is_preset = i + 1 == COUNT_OF(names);
            struct edit edit = {is_preset || choose(&seed, 2) ? EDIT_ALLOW : choose(&seed, 2)};

            if (edit.action == EDIT_ALLOW && !is_preset)
                edit.options = (struct edit_options){choose(&seed, 2), choose(&seed, 2)};
            after(edit, names[i]);
        }
        for (size_t i = 0; i < COUNT_OF(names); i++)
            after(removing, names[(first + i * step) % COUNT_OF(names)]);
        assert_string_equal(saved(), original);
    }
}

static void remove_keeps_the_comments_of_what_it_removes(void **state)
{
    static const char *const cases[][2] = {
        {"allow:\n  - n.com # why\n  - a.com\n", "allow:\n  # why\n  - a.com\n"},
        {"allow:\n- host: n.com\n  # one\n\n  methods: GET # two\n- N.COM\n", "allow:\n  # one\n\n  # two\n"},
        {"allow: [n.com, a.com, 'n.com', b.com, n.com]", "allow: [a.com, b.com]"},
        {"allow: [\n  n.com, # why\n  a.com\n]", "allow: [\n   # why\n  a.com\n]"},
        {"allow: [\n  a.com, # why\n  n.com\n]", "allow: [\n  a.com # why\n  \n]"},
        {"allow: [n.com,]\ndeny: [n.com]", "allow: []\ndeny: []"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        save(cases[i][0]);
        assert_string_equal(after(removing, "n.com"), cases[i][1]);
    }
}

static void options_are_added_to_a_rule_that_is_there(void **state)
{
    save("allow:\n  - a.com # c\n  - {host: b.com}\n  - host: c.com\n    key: K\n");
    assert_string_equal(
        after(allowing_privately, "a.com b.com c.com d.com"),
        "allow:\n  - {host: a.com, private: true} # c\n  - {host: b.com, private: true}\n"
        "  - host: c.com\n    key: K\n    private: true\n  - host: d.com\n    private: true\n");
}

static void json_stays_json(void **state)
{
    save("{\"allow\": [\"a.com\"]}");
    assert_string_equal(after(allowing_privately, "b.com"),
                        "{\"allow\": [\"a.com\", {\"host\": \"b.com\", \"private\": true}]}");
    after(removing, "b.com");
    assert_string_equal(after((struct edit){EDIT_DENY}, "d.com"),
                        "{\"allow\": [\"a.com\"], \"deny\": [\"d.com\"]}");
}

static void refused_edit_changes_nothing(void **state)
{
    static const struct {
        const char *yaml, *words, *message;
        struct edit edit;
    } cases[] = {
        {"allow: [*.a.com]", "n.com", "a.yaml:1:9", {EDIT_ALLOW}},
        {"alow: [n.com]", "n.com", "unknown key", {EDIT_REMOVE}},
        {"", "n.com https://API.deepseek.com/v1", "DeepSeek", {EDIT_ALLOW}},
        {"", "*.deepseek.com", "DeepSeek", {EDIT_ALLOW}},
        {"deny: [.a.com]", "x.a.com", "remove .a.com", {EDIT_ALLOW}},
        {"", "antropic", "did you mean \"anthropic\"", {EDIT_ALLOW}},
        {"", "10.0.0.0/8", "range", {EDIT_ALLOW}},
        {"", "https://a.com\\@b.com/", "no user", {EDIT_ALLOW}},
        {"", "github", "its own options", {EDIT_ALLOW, {.is_read_only = true}}},
        {"", "a.com", "named in capitals", {EDIT_ALLOW, {.key = "K\n  - evil.example"}}},
        {"allow: [{host: a.com, key: A}]", "a.com", "another key", {EDIT_ALLOW, {.key = "B"}}},
        {"allow: [{host: a.com, methods: PUT}]",
         "a.com",
         "other methods",
         {EDIT_ALLOW, {.is_read_only = true}}},
        {"allow: [.a.com]", "*.a.com", "conflicts", {EDIT_ALLOW, {.is_private = true}}},
        {"deny: &hosts [a.com]\nallow: *hosts", "n.com", "by hand", {EDIT_DENY}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        save(cases[i].yaml);
        assert_false(try_edit(cases[i].edit, cases[i].words));
        assert_says(error.text, cases[i].message);
        assert_string_equal(saved(), cases[i].yaml);
    }
}

static void pasted_text_becomes_the_rule_that_it_needs(void **state)
{
    static const char *const forms[][2] = {
        {" \"https://Example.com/\" ", "example.com"},
        {"https://user:secret@example.com:8443/a?b#c", "example.com:8443"},
        {"example.com/@user/repo", "example.com"},
        {"git@Host.example:org/repo.git", "host.example:22"},
        {"git@[2001:db8::1]:repo", "[2001:db8::1]:22"},
        {"ssh://git@host.example:2222/repo", "host.example:2222"},
        {"git://host.example/repo", "host.example:9418"},
        {"- *.example.com,", "*.example.com"},
        {"github.", "github"},
        {"localhost", "localhost"},
    };

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct edit edit = {EDIT_ALLOW};

        assert_true(edit_add_pasted(&edit, cursor_of(forms[i][0]), NULL));
        assert_string_equal(edit.items[0].name, forms[i][1]);
        assert_false(edit.items[0].is_preset);
        edit_free(&edit);
    }
}

static void host_named_like_a_preset_stays_a_host(void **state)
{
    struct endpoint endpoint = endpoint_of("github");
    struct edit edit = {EDIT_ALLOW};

    save("allow: []");
    edit_add_endpoint(&edit, &endpoint);
    assert_true(edit_apply(&edit, path, NULL));
    assert_string_equal(saved(), "allow: [github]");
    edit_free(&edit);
}

static void file_is_never_left_blank(void **state)
{
    save("allow:" MARK "\n  - n.com\n");
    assert_int_equal(after(removing, "n.com")[0], '#');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allow_keeps_the_files_style_and_remove_undoes_it),
        cmocka_unit_test(any_edits_removed_in_any_order_give_the_file_back),
        cmocka_unit_test(remove_keeps_the_comments_of_what_it_removes),
        cmocka_unit_test(options_are_added_to_a_rule_that_is_there),
        cmocka_unit_test(json_stays_json),
        cmocka_unit_test(refused_edit_changes_nothing),
        cmocka_unit_test(pasted_text_becomes_the_rule_that_it_needs),
        cmocka_unit_test(host_named_like_a_preset_stays_a_host),
        cmocka_unit_test(file_is_never_left_blank),
    };

    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
