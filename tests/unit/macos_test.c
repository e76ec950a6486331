/* What is there for a Mac's sake, against stand-ins for what a Mac does. */
#include "unit.h"

#include <string.h>
#include <sys/wait.h>

#include "launcher/box_config/layout.h"
#include "launcher/sandbox/listener.h"
#include "lib/ipc/message.h"
#include "lib/process/process.h"
#include "scratch_paths.h"

static char *typed_name, *disk_name;

/* Takes the place of the C library's. The disk holds `typed_name` under `disk_name`. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
char *realpath(const char *restrict path, char *restrict unused)
{
    if (!typed_name)
        return getcwd(NULL, 0); /* what make_paths() asks for */
    return access(path, F_OK) != 0 ? NULL : copy_string(strcmp(path, typed_name) == 0 ? disk_name : path);
}

static void assert_resolves(const char *path, const char *on_disk, const char *expected)
{
    char *whole = format_string("%s/%s", paths.places.home, expected);

    typed_name = paths.boundary.workspace;
    disk_name = format_string("%s/%s", paths.places.home, on_disk);

    char *resolved = path_resolve(path, NULL, NULL);
    assert_string_equal(resolved, whole);
    free(resolved);
    free(disk_name);
    free(whole);
}

/* Any disk can name one folder in this second way. */
static void path_is_spelled_as_on_the_disk_even_where_its_end_is_missing(void **state)
{
    assert_resolves("work", "./work", "./work");
    assert_resolves("work/not/yet", "./work", "./work/not/yet");
}

static void spelling_never_leads_to_another_folder(void **state)
{
    assert_resolves("work/not/yet", "work/lib", "work/not/yet");
}

static void sender_waits_until_the_proxy_has_taken_what_was_sent(void **state)
{
    int channel[2], receipt, status;

    assert_true(process_channel(channel, NULL));

    pid_t sender = fork();
    if (sender == 0)
        _exit(!listener_await_receipt(channel[0], NULL));
    close(channel[0]);
    receipt = message_receive_fd(channel[1], LAUNCHER_TO_PROXY, MESSAGE_RECEIPT);
    assert_false(descriptor_is_ready(channel[1], 100));
    close(receipt);
    assert_int_equal(waitpid(sender, &status, 0), sender);
    assert_int_equal(status, 0);
    close(channel[1]);
}

static void homebrew_s_settings_are_hidden_but_for_what_tools_need(void **state)
{
    static const struct {
        const char *name;
        enum box_access access;
    } files[] = {
        {"bin/git", BOX_READ},
        {"etc/gitconfig", BOX_READ},
        {"etc/ca-certificates/cert.pem", BOX_READ},
        {"etc/openssl@3/openssl.cnf", BOX_READ},
        {"etc/openssl@3/private/server.key", BOX_HIDDEN},
        {"etc/redis.conf", BOX_HIDDEN},
        {"etc/npmrc", BOX_HIDDEN},
    };
    char *prefix = format_string("%s/brew", paths.places.home), *etc = format_string("%s/etc", prefix);
    char *link = format_string("%s/openssl@3/cert.pem", etc);
    struct strings shown = {0};
    struct box_plan plan = {0};

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        strings_printf(&shown, "%s/%s", prefix, files[i].name);
        assert_true(file_replace(shown.items[i], cursor_of(""), 0600, NULL));
    }
    assert_int_equal(symlink("../ca-certificates/cert.pem", link), 0);
    plan_set(&plan, prefix, BOX_READ, BOX_FOLDER);
    layout_hide_settings(&plan, &paths.boundary, "macos/paths.txt", etc);
    plan_settle(&plan);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_int_equal(plan_access(&plan, shown.items[i]), files[i].access);
    assert_true(strings_contain(&plan.links.paths, link));
    plan_free(&plan);
    strings_free(&shown);
    free(link);
    free(etc);
    free(prefix);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(homebrew_s_settings_are_hidden_but_for_what_tools_need),
        cmocka_unit_test(path_is_spelled_as_on_the_disk_even_where_its_end_is_missing),
        cmocka_unit_test(spelling_never_leads_to_another_folder),
        cmocka_unit_test(sender_waits_until_the_proxy_has_taken_what_was_sent),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
