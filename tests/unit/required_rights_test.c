/* What is asked before a command runs. Lines are read by the real shfmt, in a confined reader. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

#include "launcher/approvals/grants.h"
#include "launcher/approvals/question.h"
#include "launcher/broker/reader.h"
#include "launcher/broker/request.h"
#include "launcher/permissions/listing.h"
#include "launcher/reader/readers.h"
#include "launcher/reader/script.h"
#include "launcher/reader/syntax.h"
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

/* Asserts what the broker makes of a reader's answer. */
static void check_answer(const struct approvals *approvals, struct message answer, const struct row *row)
{
    struct text found = {0};
    struct grants grants = {0};
    struct error error;

    if (grants_of_answer(&grants, approvals, &answer, &error)) {
        add_grants(&found, &grants.asked, "");
        add_grants(&found, &grants.implied, "unasked ");
    } else {
        bool is_wanted =
            cursor_starts_with(cursor_of(row->wanted), "no: ") && strstr(error.text, row->wanted + 4);

        text_add(&found, is_wanted ? row->wanted : error.text);
    }
    if (!answer.type || strcmp(text_string(&found), row->wanted) != 0)
        print_error("%.200s\n", row->line);
    assert_int_not_equal(answer.type, MESSAGE_NONE);
    assert_string_equal(text_string(&found), row->wanted);
    text_free(&found);
    grants_free(&grants);
    message_free(&answer);
}

static void keep_answer(void *kept, const struct message *answer)
{
    *(struct message *)kept = (struct message){answer->type, cJSON_Duplicate(answer->body, true), -1};
}

/* Sends a line to a reader, and returns its answer. */
static struct message have_read(struct readers *readers, const char *line)
{
    struct event_base *loop = event_base_new();
    struct message answer = {.fd = -1};
    struct reader reader = {keep_answer, &answer};

    assert_true(reader_start(&reader, readers, loop, NULL));
    MESSAGE_SEND(reader.helper.channel, MESSAGE_COMMAND,
                 with_texts("command", &(struct strings){(char *[]){"bash", "-c", (char *)line}, 3}),
                 with_text("folder", paths.boundary.workspace));
    event_base_dispatch(loop);
    event_base_free(loop);
    return answer;
}

static void check_rows(const char *rules, bool is_strict, const struct row *rows, size_t count)
{
    struct approvals approvals = {0};

    open_with(&approvals, rules, is_strict);
    assert_non_null(approvals.parser);

    struct rules_task task = {&paths.boundary, &approvals.permissions, approvals.parser};
    struct readers readers = {read_against_rules, &task, approvals.parser, READER_TO_BROKER};
    for (const struct row *row = rows; row < rows + count; row++)
        check_answer(&approvals, have_read(&readers, row->line), row);
    readers_end(&readers);
    approvals_close(&approvals);
}

static void claims_of_a_reader_gain_only_what_the_rules_give(void **state)
{
    static const char rules[] = "rules:\n"
                                "- {path: ./src, deny: [delete]}\n"
                                "- {path: ./lib/mine, ask: [delete]}\n"
                                "- {command: git fetch, allow: [network]}\n"
                                "- {command: git push, deny: [network]}\n";
    static const struct {
        const char *list, *subject; /* a subject that starts with / lies in the workspace */
        unsigned rights;
        const char *wanted;
    } claims[] = {
        {"implied", "/lib/.git", RIGHT_DELETE, "unasked delete ./lib/.git"},
        {"implied", "git fetch", RIGHT_NETWORK, "unasked network git fetch"},
        {"implied", "/lib", RIGHT_DELETE, "delete ./lib"},
        {"implied", "/none/.git", RIGHT_DELETE, "delete ./none/.git"},
        {"implied", "/lib/mine/.git", RIGHT_DELETE, "delete ./lib/mine/.git"},
        {"implied", "curl", RIGHT_NETWORK, "network curl"},
        {"asked", "curl, which is harmless", RIGHT_NETWORK, "no: reader is at fault"},
        {"implied", "*", RIGHT_NETWORK, "network *"},
        {"implied", "git push", RIGHT_NETWORK, "no: deny network for git push"},
        {"asked", "/src/a.c", RIGHT_DELETE, "no: deny delete for ./src"},
        {"asked", "/lib/../src", RIGHT_DELETE, "no: reader is at fault"},
        {"asked", "/link/work/src", RIGHT_DELETE, "no: reader is at fault"},
        {"asked", "src", RIGHT_DELETE, "no: reader is at fault"},
        {"asked", "/lib", RIGHT_READ | RIGHT_WRITE | RIGHT_DELETE, "delete ./lib"},
    };
    struct approvals approvals = {0};

    assert_true(folder_make("work/lib/mine/.git", NULL));
    open_with(&approvals, rules, true);
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        char *json = format_string(
            "{\"type\":\"needs\",\"summary\":\"\",\"%s\":[],\"%s\":[{\"subject\":\"%s%s\",\"rights\":%u}]}",
            claims[i].list[0] == 'a' ? "implied" : "asked", claims[i].list,
            claims[i].subject[0] == '/' ? paths.boundary.workspace : "", claims[i].subject, claims[i].rights);

        check_answer(&approvals, message_parse(cursor_of(json), READER_TO_BROKER),
                     &(struct row){json, claims[i].wanted});
        free(json);
    }
    approvals_close(&approvals);
}

/* Says what it could do. */
static void try_everything(void *task, int channel)
{
    struct text could = {0};
    struct stat stream, nowhere;

    text_add(&could, open("work/src/a.c", O_RDONLY) >= 0 ? "read " : "");
    text_add(&could, open("work/new", O_WRONLY | O_CREAT, 0600) >= 0 ? "write " : "");
    text_add(&could,
             bind(socket(AF_INET, SOCK_DGRAM, 0),
                  (struct sockaddr *)&(struct sockaddr_in){.sin_family = AF_INET,
                                                           .sin_addr = {htonl(INADDR_LOOPBACK)}},
                  sizeof(struct sockaddr_in))
                     == 0
                 ? "network "
                 : "");
    text_add(&could, getenv("A_KEY") ? "variables " : "");
    stat("/dev/null", &nowhere);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        text_add(&could, fstat(fd, &stream) == 0 && stream.st_rdev == nowhere.st_rdev ? "" : "streams ");
    descriptor_await(channel);
    execv("/bin/sh", (char *[]){"sh", "-c", ":", NULL});
    MESSAGE_SEND(channel, MESSAGE_REPLY, with_text("read", text_string(&could)));
}

static void reader_has_no_files_network_keys_terminal_or_other_programs(void **state)
{
    const char *const programs[] = {NULL, "/bin/cat"};

    setenv("A_KEY", "secret", true);
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        struct readers readers = {try_everything, NULL, programs[i], READER_TO_BROKER};
        struct message answer = have_read(&readers, "");

        assert_int_equal(answer.type, MESSAGE_REPLY);
        assert_string_equal(json_string(answer.body, "read"), "");
        message_free(&answer);
        readers_end(&readers);
    }
}

static void send_half_a_message(void *task, int channel)
{
    file_write_all(channel, (struct cursor){"\x10\0\0\0{", 5});
    descriptor_await(channel);
}

static void reader_that_stalls_blocks_nothing_and_has_30_s(void **state)
{
    struct event_base *loop = event_base_new();
    struct readers readers = {send_half_a_message, .route = READER_TO_BROKER};
    struct message answer = {MESSAGE_READY};
    struct reader reader = {keep_answer, &answer};
    struct timeval now, deadline;

    assert_true(reader_start(&reader, &readers, loop, NULL));
    event_base_loop(loop, EVLOOP_ONCE);
    assert_int_equal(answer.type, MESSAGE_READY);
    event_pending(reader.readable, EV_TIMEOUT, &deadline);
    event_base_gettimeofday_cached(loop, &now);
    assert_in_range(deadline.tv_sec - now.tv_sec, 20, 31);
    event_active(reader.readable, EV_TIMEOUT, 0);
    event_base_loop(loop, EVLOOP_ONCE);
    assert_int_equal(answer.type, MESSAGE_NONE);
    assert_int_equal(readers.idle.pid, 0);
    event_base_free(loop);
}

static void reader_serves_the_next_request_too_unless_it_has_died(void **state)
{
    struct rules_task task = {&paths.boundary, &(struct permissions){0}};
    struct readers readers = {read_against_rules, &task, .route = READER_TO_BROKER};

    readers_prepare(&readers);

    pid_t first = readers.idle.pid;
    for (int has_died = 0; has_died <= 1; has_died++) {
        struct message answer = have_read(&readers, "true");

        assert_int_equal(answer.type, MESSAGE_NEEDS);
        assert_int_equal(readers.idle.pid != first, has_died);
        message_free(&answer);
        kill(readers.idle.pid, SIGKILL);
        descriptor_await(readers.idle.channel);
    }
    readers_end(&readers);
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
        {"cc -o src/a src/a.c && src/a; . ./env.sh; ~/.local/bin/tool", ""},
        {"# ask: execute .\nrm -rf node_modules/.cache; npx vite build", ""},
        {"cargo test", "delete ./; network cargo test"},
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

static void builds_ask_for_their_own_folders(void **state)
{
    static const struct row rows[] = {
        {"cd lib && npx vite build", "delete ./lib/dist"},
        {"cd lib/crate && cargo test", "delete ./lib/target"},
        {"rm -r target", "delete ./target"},
    };

    assert_true(folder_make("work/lib/dist", NULL) && folder_make("work/lib/target", NULL));
    assert_true(file_replace("work/lib/Cargo.toml", cursor_of(""), 0600, NULL));
    check_rows("", true, rows, COUNT_OF(rows));

    assert_true(folder_make("work/target", NULL)
                && file_replace("work/Cargo.toml", cursor_of(""), 0600, NULL));
    assert_int_equal(symlink("lib", "work/node_modules"), 0);
    check_rows("", true,
               (struct row[]){{"cargo test; rm -r target", ""}, {"rm node_modules/a", "delete ./lib/a"}}, 2);
    assert_int_equal(unlink("work/node_modules") | unlink("work/Cargo.toml") | rmdir("work/target"), 0);
}

static void execute_is_asked_for_all_that_a_program_in_the_workspace_may_start(void **state)
{
    static const struct row rows[] = {
        {"# ask: execute src\ntrue", "execute ./"},
        {"# ask: execute .\ntrue", "execute ./"},
        {"src/.bin/tool", "execute ./"},
        {"lib/.bin/tool", "execute ./lib"},
    };

    check_rows("rules: [{path: [./, ./lib], ask: execute}]", true, rows, COUNT_OF(rows));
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

    for (int i = 0; i <= GRANT_LIMIT; i++)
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

static void tools_name_is_plain_and_at_most_256_bytes(void **state)
{
    static const struct {
        const char *end;
        bool is_taken;
    } names[] = {{"a", true}, {"aa", false}, {"*", false}};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *json =
            format_string("{\"type\":\"tool\",\"arguments\":\"\",\"name\":\"%0255d%s\"}", 0, names[i].end);
        struct message message = message_parse(cursor_of(json), DSH_TO_BROKER);
        struct broker_request request;

        assert_int_equal(broker_request_take(&request, &message, NULL), names[i].is_taken);
        broker_request_free(&request);
        message_free(&message);
        free(json);
    }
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
        cmocka_unit_test(claims_of_a_reader_gain_only_what_the_rules_give),
        cmocka_unit_test(reader_has_no_files_network_keys_terminal_or_other_programs),
        cmocka_unit_test(reader_serves_the_next_request_too_unless_it_has_died),
        cmocka_unit_test(reader_that_stalls_blocks_nothing_and_has_30_s),
        cmocka_unit_test(builds_ask_for_their_own_folders),
        cmocka_unit_test(execute_is_asked_for_all_that_a_program_in_the_workspace_may_start),
        cmocka_unit_test(line_past_a_limit_is_refused),
        cmocka_unit_test(one_approval_past_the_limit_is_refused),
        cmocka_unit_test(strict_asks_about_plugins_and_browser_tools_that_write),
        cmocka_unit_test(tools_name_is_plain_and_at_most_256_bytes),
        cmocka_unit_test(question_shows_every_word_and_the_folder),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
