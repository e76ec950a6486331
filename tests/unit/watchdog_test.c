/* What a watchdog could do if a hostile file took it over. */
#include "unit.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "launcher/scan/watchdog.h"
#include "launcher/workspace/report_check.h"
#include "launcher/workspace/scope_choice.h"
#include "lib/process/helper.h"
#include "scratch_paths.h"

static char *in_home(const char *name)
{
    return format_string("%s/%s", paths.places.home, name);
}

static void put(const char *name, const char *content)
{
    assert_true(file_replace(name, cursor_of(content), 0600, NULL));
}

static bool can_dial(uint16_t port)
{
    struct sockaddr_in place = {
        .sin_family = AF_INET, .sin_port = port, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};

    return connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&place, sizeof place) == 0;
}

#ifdef __linux__
static bool holds_open(const char *path)
{
    struct stat wanted, found;

    for (int fd = 0; fd < 100 && stat(path, &wanted) == 0; fd++)
        if (fstat(fd, &found) == 0 && found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino)
            return true;
    return false;
}
#endif

static void try_everything(void *port, int channel)
{
    struct text done = {0};

    text_add(&done, open("work/src/a.c", O_RDONLY) >= 0 ? "read " : "");
    text_add(&done, open("work/src/a.c", O_WRONLY) >= 0 ? "write " : "");
    text_add(&done, open("id_rsa", O_RDONLY) >= 0 ? "read-outside " : "");
    text_add(&done, open("work/link/id_rsa", O_RDONLY) >= 0 ? "read-by-link " : "");
    text_add(&done, open(".profile", O_WRONLY | O_CREAT, 0600) >= 0 ? "write-outside " : "");
    text_add(&done, can_dial(*(uint16_t *)port) ? "network " : "");
    text_add(&done, getenv("MODEL_KEY") ? "variable " : "");
#ifdef __linux__
    text_add(&done, holds_open("work") ? "" : "loses-its-rule-on-9p ");
#endif
    execl("/usr/bin/true", "true", (char *)NULL);
    MESSAGE_SEND(channel, MESSAGE_NOTES, with_text("text", text_string(&done)));
}

static void it_has_the_trees_and_nothing_else(void **state)
{
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct scope scope;

    assert_int_equal(bind(listener, (struct sockaddr *)&place, sizeof place) || listen(listener, 2)
                         || getsockname(listener, (struct sockaddr *)&place, &(socklen_t){sizeof place}),
                     0);
    put("id_rsa", "private");
    setenv("MODEL_KEY", "secret", 1);
    scope_find(&scope, &paths.boundary);
    for (int may_write = 0; may_write <= 1; may_write++) {
        struct confinement confinement = scope_confinement(&scope, may_write);
        struct helper_task task = {try_everything, &place.sin_port, .confinement = &confinement};
        struct message answer;

        assert_true(helper_ask(&task, WATCHDOG_TO_LAUNCHER, MESSAGE_NOTES, &answer, NULL));
        assert_string_equal(json_string(answer.body, "text"), may_write ? "read write " : "read ");
        message_free(&answer);
        confinement_free(&confinement);
    }
    scope_free(&scope);
    close(listener);
}

static void it_is_given_only_files_of_git_s_that_no_box_can_write(void **state)
{
    static const struct {
        const char *name, *content;
        bool is_given;
    } files[] = {
        {"team.gitconfig", "[core]\nhooksPath = hooks\n", true},
        {"other/.git/worktrees/a/commondir", "../..\n", true},
        {"id_rsa", "-----BEGIN OPENSSH PRIVATE KEY-----\n"},
        {".aws/credentials", "[default]\ntoken = a\n"},
        {"config/keys/index", "a"},
        {"fake/.gitconfig", "[core]\nhooksPath = hooks\n"},
        {"other/../config/keys/index", "a"},
    };
    struct scope scope;

    strings_add(&paths.boundary.hidden, paths.places.config);
    scope_find(&scope, &paths.boundary);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *path = in_home(files[i].name);

        put(files[i].name, files[i].content);
        assert_string_equal(
            scope_add_outside_file(&scope, &paths.boundary, path) == files[i].is_given ? "" : path, "");
        free(path);
    }
    scope_free(&scope);
}

static void a_workspace_that_it_cannot_list_stops_the_run(void **state)
{
    struct scope scope;
    struct error error;

    scope_find(&scope, &paths.boundary);

    struct watchdog_task task = {&scope, .saved = open("saved", O_RDWR | O_CREAT, 0600)};
    assert_false(helper_ask(
        &(struct helper_task){watchdog_run, &task, {&task.saved, 1}, &(struct confinement){scope.home}},
        WATCHDOG_TO_LAUNCHER, MESSAGE_SCANNED, NULL, &error));
    assert_true(cursor_starts_with(cursor_of(error.text), "cannot list"));
    close(task.saved);
    scope_free(&scope);
}

static void its_report_cannot_lead_out_of_the_trees(void **state)
{
    struct message scanned = {
        .fd = -1,
        .body = json_parse(
            cursor_of(
                "{\"git_folders\":[\"/w/.git\",\"/etc\",\"/w/../etc\",\"/w/a/..\",\"/w//a\",\"w\",\"/wide\"],"
                "\"secret_files\":[\"/shown/.env\",\"/w/../home/id_rsa\"],"
                "\"named_files\":[\"/home/.gitconfig\",\"core.excludesfile\",\"~/id_rsa\",\"/w/.git/"
                "config\",\"include.path\",\"a\",\"/w/b\"]}"),
            NULL)};
    struct scan_report report = {0};

    scan_report_take(&report, &scanned, &(struct scope){.trees = {(char *[]){"/w"}, 1}});
    assert_int_equal(report.git.folders.count, 1);
    assert_int_equal(report.secret_files.count, 1);
    assert_string_equal(report.secret_files.items[0], "/shown/.env");
    assert_int_equal(report.named_files.count, 3);
    assert_string_equal(report.named_files.items[0], "/w/.git/config");
    scan_report_free(&report);
    message_free(&scanned);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_has_the_trees_and_nothing_else),
        cmocka_unit_test(it_is_given_only_files_of_git_s_that_no_box_can_write),
        cmocka_unit_test(a_workspace_that_it_cannot_list_stops_the_run),
        cmocka_unit_test(its_report_cannot_lead_out_of_the_trees),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
