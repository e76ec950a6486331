/* What is asked before a command runs. Lines are read by the real shfmt. */
#include "tests/unit/unit.h"

#include <string.h>

#include "launcher/permissions/approvals.h"
#include "launcher/permissions/load.h"
#include "launcher/permissions/syntax.h"
#include "scratch_paths.h"

struct row {
    const char *line, *wanted; /* each grant, or "no: " and part of the reason */
};

static void add_grants(struct text *text, const struct permissions *grants, const char *mark)
{
    for (size_t i = 0; i < grants->count; i++) {
        char *subject = permissions_spell(&paths.boundary, &grants->rules[i]);

        text_printf(text, "%s%s", text->size ? "; " : "", mark);
        right_names_add(text, grants->rules[i].rights[PERMISSION_ALLOW]);
        text_printf(text, " %s", subject);
        free(subject);
    }
}

static void open_with(struct approvals *approvals, const char *rules, bool is_strict)
{
    assert_true(file_replace("config/permissions.yaml", cursor_of(rules), 0600, NULL));
    assert_true(approvals_open(approvals, &paths.boundary, paths.places.config, is_strict, NULL));
}

static void check_rows(const char *rules, bool is_strict, const struct row *rows, size_t count)
{
    struct approvals approvals = {0};

    open_with(&approvals, rules, is_strict);
    assert_non_null(approvals.parser);
    for (const struct row *row = rows; row < rows + count; row++) {
        struct strings words = {(char *[]){"bash", "-c", (char *)row->line}, 3};
        struct text found = {0};
        struct required_rights required;
        struct error error;

        if (approvals_review(&approvals, &words, paths.boundary.workspace, &required, &error)) {
            add_grants(&found, &required.asked, "");
            add_grants(&found, &required.implied, "unasked ");
        } else {
            bool is_wanted =
                cursor_starts_with(cursor_of(row->wanted), "no: ") && strstr(error.text, row->wanted + 4);

            text_add(&found, is_wanted ? row->wanted : error.text);
        }
        if (strcmp(text_string(&found), row->wanted) != 0)
            print_error("%.200s\n", row->line);
        assert_string_equal(text_string(&found), row->wanted);
        text_free(&found);
        required_rights_free(&required);
    }
    approvals_close(&approvals);
}

static void strict_asks_for_no_more_than_is_named(void **state)
{
    static const struct row rows[] = {
        {"cat README.md | grep rm > out.md 2>&1; git add . && git commit -m push; [ -f a ]", ""},
        {"echo 'rm a'; cat <<END\nrm a\nEND\ncommand -v rm; git checkout -b new; git stash list; git reset a",
         ""},
        {"rm -rf \"$TMPDIR/x\" ~/.cache .git/index.lock; curl -s localhost:8000/a", ""},
        {"A=1 /bin/rm -rf -- \"bu\"il\\d", "delete ./build"},
        {"(cd lib; true); cd src && mv a.c ../b.c", "delete ./src/a.c; delete ./b.c"},
        {"rm src/*.o", "delete ./src"},
        {"rm link", "delete ./"},
        {"rm src/{1,2} src/3", "delete ./src"},
        {"rm a/1 a/2 a/3 a/4 a/5 a/6 a/7 a/8 a/9 a/10", "delete ./a"},
        {"sed -Ei.bak s/a/b/ src/a.c", "delete ./src"},
        {"find src -name '*.o' -delete", "delete ./src"},
        {"ls | xargs -n 1 rm", "delete ./"},
        {"find . -exec rm src/a.c \\; -print", "delete ./src/a.c"},
        {"echo \"$(timeout 5 env A=b sh -ec 'rm x')\"", "delete ./x"},
        {"cd src; git -c a=b checkout main", "delete ./"},
        {"git -C lib commit -m x", "unasked delete ./lib/.git"},
        {"git push origin", "run, network git push"},
        {"npm --prefix lib publish", "run, network npm publish"},
        {"curl localhost:1 https://a.example", "network curl"},
        {"cc -o src/a src/a.c && src/a", "execute ./src"},
        {"../bin/gh pr list", "execute ~/bin/gh; network gh"},
        {"# a note\n# ask: delete my file\n#ask: network\npython3 x.py", "delete ./my file; network *"},
        {"python3 x.py\n# ask: delete a", ""},
        {"# ask: remove a\ntrue", "no: takes read, write"},
        {"echo 'a", "no: 1:6: reached EOF"},
    };

    check_rows("", true, rows, COUNT_OF(rows));
}

static void users_rules_ask_and_refuse_without_strict(void **state)
{
    static const char rules[] = "rules:\n"
                                "- {path: ./data, ask: [delete]}\n"
                                "- {path: ./notes, ask: [read]}\n"
                                "- {path: ./out, ask: [write, create]}\n"
                                "- {path: ./lib, deny: [delete]}\n"
                                "- {command: make deploy, deny: [run]}\n"
                                "- {command: \"*\", ask: [network]}\n"
                                "- {command: git fetch, allow: [network]}\n";
    static const struct row rows[] = {
        {"rm a; mv b c; git push --help >/dev/null; cp out/a .", "network git push"},
        {"rm data/a", "delete ./data/a"},
        {"rm -r .", "delete ./data; read ./notes; write, create ./out"},
        {"wc < notes/a >> out/b", "read ./notes; write, create ./out"},
        {"cp a out/", "write, create ./out"},
        {"git fetch", "unasked network git fetch"},
        {"true && make -j deploy", "no: deny run for make deploy"},
        {"cd lib && git checkout old", "no: deny delete for ./lib"},
        {"# ask: delete lib/a\ntrue", "no: deny delete for ./lib"},
    };

    check_rows(rules, false, rows, COUNT_OF(rows));
}

static void line_past_a_limit_is_refused(void **state)
{
    static const struct {
        const char *part;
        size_t count;
        const char *wanted;
    } cases[] = {
        {"a;", SCRIPT_STEP_LIMIT, "no: more than 2000 commands"},
        {"sh -c a;", SCRIPT_LINE_LIMIT, "no: more than 16 shell lines"},
        {"env ", SCRIPT_DEPTH_LIMIT, "no: nested too deeply"},
        {"a|", 20000, "no: nested too deeply"},
        {" ", SYNTAX_LINE_LIMIT, "no: longer than 256 KB"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text line = {0};

        for (size_t j = 0; j < cases[i].count; j++)
            text_add(&line, cases[i].part);
        text_add(&line, "a");
        check_rows("", true, &(struct row){line.data, cases[i].wanted}, 1);
        text_free(&line);
    }
}

static void one_approval_past_the_limit_is_refused(void **state)
{
    struct text line = {0};

    for (int i = 0; i <= REQUIRED_RIGHT_LIMIT; i++)
        text_printf(&line, "/nowhere/%d;", i);
    check_rows("", true, &(struct row){line.data, "no: more than 32 approvals"}, 1);
    text_free(&line);
}

static void strict_asks_about_plugins_and_browser_tools_that_write(void **state)
{
    static const char *const asked[] = {"cordis_define", "mcp__playwright__browser_click",
                                        "mcp__chrome-devtools__fill", "mcp__x__browser_unheard_of"};
    static const char *const unasked[] = {"read", "cordis_inspect_list", "mcp__playwright__browser_snapshot",
                                          "mcp__chrome-devtools__take_screenshot"};
    struct approvals approvals = {0};

    open_with(&approvals, "", true);
    for (size_t i = 0; i < COUNT_OF(asked); i++)
        assert_int_equal(permissions_for_tool(&approvals.permissions, asked[i]).permission, PERMISSION_ASK);
    for (size_t i = 0; i < COUNT_OF(unasked); i++)
        assert_int_not_equal(permissions_for_tool(&approvals.permissions, unasked[i]).permission,
                             PERMISSION_ASK);
    approvals_close(&approvals);
}

static void question_shows_every_word_and_the_folder(void **state)
{
    char *line = question_show_command(&paths.boundary,
                                       &(struct strings){(char *[]){"bash", "-c", "rm a"}, 3}, "/my dir");
    char *words = question_show_command(
        &paths.boundary, &(struct strings){(char *[]){"./bash", "-c", "rm a"}, 3}, paths.boundary.workspace);

    assert_string_equal(line, "cd '/my dir'\nrm a");
    assert_string_equal(words, "./bash -c 'rm a'");
    free(line);
    free(words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strict_asks_for_no_more_than_is_named),
        cmocka_unit_test(users_rules_ask_and_refuse_without_strict),
        cmocka_unit_test(line_past_a_limit_is_refused),
        cmocka_unit_test(one_approval_past_the_limit_is_refused),
        cmocka_unit_test(strict_asks_about_plugins_and_browser_tools_that_write),
        cmocka_unit_test(question_shows_every_word_and_the_folder),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
