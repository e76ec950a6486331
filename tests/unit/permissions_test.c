/* Reading permissions.yaml, deciding by it, and adding to it. */
#include "tests/unit/unit.h"

#include <string.h>
#include <unistd.h>

#include "launcher/approvals/remember.h"
#include "launcher/permissions/load.h"
#include "launcher/permissions/wildcards.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "scratch_paths.h"

static bool read_rules(const char *text, struct permissions *permissions, struct error *error)
{
    struct yaml_node *root = yaml_parse("p.yaml", cursor_of(text), error);

    *permissions = (struct permissions){.file = "p.yaml"};

    bool is_read = root && permissions_read(permissions, &paths.boundary, root, NULL, error);
    yaml_release(root);
    return is_read;
}

static enum permission in_workspace(const struct permissions *permissions, const char *name, unsigned right)
{
    char *path = format_string("%s/%s", paths.boundary.workspace, name);
    enum permission permission = permissions_for_path(permissions, path, right).permission;

    free(path);
    return permission;
}

static void files_as_people_save_them_say_the_same(void **state)
{
    static const char *const texts[] = {
        "rules:\n  - {path: ./data, ask: [delete]}\n",
        "\xef\xbb\xbfversion: 1\r\nrules:\r\n- path: \"./data/\" # mine\r\n  ask: DELETE\r\n",
        "{\"rules\": [{\"path\": [\"~/work/data\"], \"ask\": [\"delete\"], \"deny\": []}]}",
        "rules: [{path: ../work/./data, ask: [delete, delete]}]",
    };
    struct permissions permissions;

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_true(read_rules(texts[i], &permissions, NULL));
        assert_int_equal(in_workspace(&permissions, "data/a", RIGHT_DELETE), PERMISSION_ASK);
        assert_int_equal(in_workspace(&permissions, "data/a", RIGHT_WRITE), PERMISSION_UNSTATED);
        assert_int_equal(in_workspace(&permissions, "database", RIGHT_DELETE), PERMISSION_UNSTATED);
        permissions_free(&permissions);
    }
}

static void wildcard_matches_within_names_and_across_folders(void **state)
{
    static const char *const cases[][3] = {
        {"**/.env*", ".env", "a.env"},       {"**/.env*", "a/b/.ENV.local", ".env/a"},
        {"./*.pem", ".pem", "a/b.pem"},      {"./a/**/*a*b", "a/aab", "b/a/aab"},
        {"**/keys/**", "a/keys", "a/keys2"}, {"./[id]/*?", "[id]/a?", "i/ab"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *pattern = wildcard_parse(cases[i][0], NULL);

        assert_true(wildcard_matches(pattern, cases[i][1]));
        assert_false(wildcard_matches(pattern, cases[i][2]));
        free(pattern);
    }
}

static bool expand(struct permissions *permissions, const char *name)
{
    const char *workspace = paths.boundary.workspace;
    struct strings matches = {0};

    wildcards_match(permissions, workspace, workspace, &(struct walk_entry){name}, 1, &matches);

    bool has_room = wildcards_expand(permissions, workspace, &matches, NULL);
    strings_free(&matches);
    return has_room;
}

static void named_path_outranks_a_wildcard_and_a_longer_wildcard_a_shorter(void **state)
{
    struct permissions permissions;

    assert_true(read_rules(
        "rules: [{path: '**/.env*', deny: read}, {path: [./.env.a, '**/.env*.sample'], ask: read}]",
        &permissions, NULL));
    assert_true(expand(&permissions, ".env") && expand(&permissions, ".env.a")
                && expand(&permissions, ".env.sample"));
    assert_int_equal(in_workspace(&permissions, ".env", RIGHT_READ), PERMISSION_DENY);
    assert_int_equal(in_workspace(&permissions, ".env.a", RIGHT_READ), PERMISSION_ASK);
    assert_int_equal(in_workspace(&permissions, ".env.sample", RIGHT_READ), PERMISSION_ASK);
    permissions_free(&permissions);
}

static void wildcards_match_only_so_many_paths(void **state)
{
    struct permissions permissions;

    assert_true(read_rules("rules: [{path: ./*, deny: read}]", &permissions, NULL));
    for (int i = 0; i <= PERMISSIONS_RULE_LIMIT; i++) {
        char *name = format_string("%d", i);

        assert_int_equal(expand(&permissions, name), i < PERMISSIONS_RULE_LIMIT);
        free(name);
    }
    assert_true(expand(&permissions, "0"));
    permissions_free(&permissions);
}

static void bad_rule_gets_its_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"{path: ./a, deny: [raed]}", "did you mean \"read\""},
        {"{path: ./a, deny: read write}", "write several as [read, write]"},
        {"{path: ./a, deny: [network]}", "not a right on a path"},
        {"{path: ./a, denny: [read]}", "did you mean \"deny\""},
        {"{path: ./a, deny: }", "none is given"},
        {"{path: ./a}", "names no right"},
        {"{deny: [read]}", "takes one of path"},
        {"{path: ./a, tool: b, deny: [read]}", "takes one of path"},
        {"{path: ./a, deny: [read], allow: [read]}", "two things about read"},
        {"{path: secrets, deny: [read]}", "with ./ for the workspace"},
        {"{path: ~/*.pem, deny: [read]}", "in the workspace only"},
        {"{path: ./../*.pem, deny: [read]}", "in the workspace only"},
        {"{path: '**/a/**/b/**/c', deny: [read]}", "at most two"},
        {"{path: './*.{pem,key}', deny: [read]}", "list in braces"},
        {"{path: **/.env, deny: [read]}", "in quotes"},
        {"{path: ~, deny: [read]}", "for your home write ~/"},
        {"{path: './a ', deny: [read]}", "white space"},
        {"{path: ./link/a, deny: [read]}", "a link that the box could have made"},
        {"{program: no-such-program, ask: [execute]}", "no no-such-program on PATH"},
        {"{command: git *, ask: [run]}", "first words"},
        {"./a", "key: value"},
    };
    struct permissions permissions;
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = format_string("rules:\n  - %s\n", cases[i][0]);

        assert_false(read_rules(text, &permissions, &error));
        if (!cursor_starts_with(cursor_of(error.text), "p.yaml:2:") || !strstr(error.text, cases[i][1]))
            assert_string_equal(error.text, cases[i][1]);
        permissions_free(&permissions);
        free(text);
    }
}

static void one_rule_past_the_limit_is_refused(void **state)
{
    struct permissions permissions;
    struct text text = {0};
    struct error error;

    text_add(&text, "rules:\n");
    for (int i = 0; i <= PERMISSIONS_RULE_LIMIT; i++)
        text_printf(&text, "- {tool: t%d, ask: run}\n", i);
    assert_false(read_rules(text.data, &permissions, &error));
    assert_int_equal(permissions.count, PERMISSIONS_RULE_LIMIT);
    assert_non_null(strstr(error.text, "more than 1000 rules"));
    permissions_free(&permissions);
    text_free(&text);
}

static void choose_path(uint64_t *seed, struct text *path)
{
    static const char *const names[] = {"/a", "/ab", "/b"};

    text_resize(path, 0);
    for (size_t depth = choose(seed, 4); depth > 0; depth--)
        text_add(path, names[choose(seed, COUNT_OF(names))]);
    text_add(path, path->size ? "" : "/");
}

/* As the manual puts it: the user's rules and then the preset's, each from the path upwards. */
static enum permission by_the_manual(const struct permissions *permissions, const char *path, unsigned right)
{
    enum permission found = PERMISSION_UNSTATED;

    for (int is_preset = 0; is_preset <= 1; is_preset++) {
        for (size_t size = strlen(path); size > 0 && found == PERMISSION_UNSTATED; size--) {
            for (size_t i = 0; i < permissions->count && (size == 1 || !path[size] || path[size] == '/');
                 i++) {
                const struct permission_rule *rule = &permissions->rules[i];

                for (enum permission said = 0; said < found; said++)
                    if (rule->is_preset == is_preset && rule->rights[said] & right
                        && cursor_equals((struct cursor){path, size}, rule->subject))
                        found = said;
            }
        }
    }
    return found;
}

static void decision_follows_the_manual_and_the_kernel_gets_the_same(void **state)
{
    struct text path = {0};
    uint64_t seed = 7;

    for (int round = 0; round < 1000; round++) {
        struct permissions permissions = {.file = "p.yaml"};
        struct rights rights;

        for (size_t count = choose(&seed, 12); count > 0; count--) {
            choose_path(&seed, &path);

            struct permission_rule rule = {SUBJECT_PATH, path.data, .is_preset = choose(&seed, 3) == 0};
            rule.rights[choose(&seed, PERMISSION_UNSTATED)] = choose(&seed, RIGHTS_ALL + 1);
            permissions_add(&permissions, &rule);
        }
        permissions_to_command_rights(&permissions, &rights);
        for (int probe = 0; probe < 20; probe++) {
            unsigned right = 1U << choose(&seed, 5), given = choose(&seed, 2) ? right : 0;

            choose_path(&seed, &path);

            enum permission wanted = by_the_manual(&permissions, path.data, right);
            assert_int_equal(permissions_for_path(&permissions, path.data, right).permission, wanted);
            assert_int_equal(rights_at(&rights, path.data, given) & right,
                             wanted == PERMISSION_UNSTATED    ? given
                                 : wanted == PERMISSION_ALLOW ? right
                                                              : 0);
        }
        rights_free(&rights);
        permissions_free(&permissions);
    }
    text_free(&path);
}

static bool remember(const char *file, const char *name, struct text *content)
{
    struct permissions granted = {0};
    char *path = format_string("%s/%s", paths.boundary.workspace, name);

    permissions_add(&granted,
                    &(struct permission_rule){SUBJECT_PATH, path, {[PERMISSION_ALLOW] = RIGHT_DELETE}});

    bool is_written = permissions_remember(&paths.boundary, file, &granted, NULL);
    text_resize(content, 0);
    BEST_EFFORT(file_read(file, PERMISSIONS_SIZE_LIMIT, content, NULL));
    permissions_free(&granted);
    free(path);
    return is_written;
}

static void always_adds_one_rule_and_keeps_every_other_byte(void **state)
{
    static const char *const cases[][3] = {
        {"# top\r\nrules:\r\n  - {path: ./a, ask: [delete]} # why\r\n\r\n# end",
         "# top\r\nrules:\r\n  - {path: ./a, ask: [delete]} # why\r\n  - path: ./a\r\n    allow: "
         "[delete]\r\n    workspace: ",
         "\r\n\r\n# end"},
        {"rules: []\n", "rules: [{path: ./a, allow: [delete], workspace: ", "}]\n"},
        {"rules:\n- {path: ./a, deny: [raed]}\n", NULL},
    };
    char *file = format_string("%s/permissions.yaml", paths.places.home);
    struct text content = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(file_replace(file, cursor_of(cases[i][0]), 0600, NULL));

        char *wanted = cases[i][1]
            ? format_string("%s%s%s", cases[i][1], paths.boundary.workspace, cases[i][2])
            : copy_string(cases[i][0]);
        for (int twice = 0; twice < 2; twice++) {
            assert_int_equal(remember(file, "a", &content), cases[i][1] != NULL);
            assert_string_equal(content.data, wanted);
        }
        free(wanted);
    }
    unlink(file);
    text_free(&content);
    free(file);
}

static void rule_with_a_workspace_holds_only_there_and_through_a_link_allows_nothing(void **state)
{
    struct permissions permissions;

    assert_true(read_rules("rules:\n"
                           "- {path: ./a, allow: delete}\n"
                           "- {path: ./b, allow: delete, workspace: ~/work/}\n"
                           "- {path: [./c, ./link/c], allow: delete, workspace: ~/}\n"
                           "- {path: ./d, allow: delete, deny: write, workspace: ~/work/link/work}\n",
                           &permissions, NULL));
    assert_int_equal(in_workspace(&permissions, "a", RIGHT_DELETE), PERMISSION_ALLOW);
    assert_int_equal(in_workspace(&permissions, "b", RIGHT_DELETE), PERMISSION_ALLOW);
    assert_int_equal(in_workspace(&permissions, "c", RIGHT_DELETE), PERMISSION_UNSTATED);
    assert_int_equal(in_workspace(&permissions, "d", RIGHT_DELETE), PERMISSION_UNSTATED);
    assert_int_equal(in_workspace(&permissions, "d", RIGHT_WRITE), PERMISSION_DENY);
    permissions_free(&permissions);
}

static void name_from_the_box_stays_one_path_in_the_file(void **state)
{
    static const char *const names[] = {"a b", "x, allow: [read]}",  "y #z", "q:", "l\n- path: x",
                                        "\"'", "caf\xc3\xa9\xc2\x85"};
    char *file = format_string("%s/permissions.yaml", paths.places.home);
    struct permissions permissions;
    struct text content = {0};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_true(remember(file, names[i], &content));
        assert_true(read_rules(content.data, &permissions, NULL));
        assert_int_equal(permissions.count, i + 1);
        assert_int_equal(in_workspace(&permissions, names[i], RIGHT_DELETE), PERMISSION_ALLOW);
        permissions_free(&permissions);
    }
    assert_false(remember(file, "read as a *pattern", &content));
    unlink(file);
    text_free(&content);
    free(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_say_the_same),
        cmocka_unit_test(wildcard_matches_within_names_and_across_folders),
        cmocka_unit_test(named_path_outranks_a_wildcard_and_a_longer_wildcard_a_shorter),
        cmocka_unit_test(wildcards_match_only_so_many_paths),
        cmocka_unit_test(bad_rule_gets_its_line_and_cause),
        cmocka_unit_test(one_rule_past_the_limit_is_refused),
        cmocka_unit_test(decision_follows_the_manual_and_the_kernel_gets_the_same),
        cmocka_unit_test(always_adds_one_rule_and_keeps_every_other_byte),
        cmocka_unit_test(rule_with_a_workspace_holds_only_there_and_through_a_link_allows_nothing),
        cmocka_unit_test(name_from_the_box_stays_one_path_in_the_file),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
