/* What is there for a Mac's sake, against stand-ins for what a Mac does. */
#include "unit.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "launcher/box_config/layout.h"
#include "launcher/sandbox/listener.h"
#include "launcher/sandbox/macos/denial.h"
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

static int full_sends;

/* Takes the place of the C library's too. As on a Mac, a full socket refuses a descriptor and does not wait.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t (*send_really)(int, const struct msghdr *, int) = dlsym(RTLD_NEXT, "sendmsg");

    errno = EMSGSIZE;
    if (message->msg_controllen && full_sends && full_sends--)
        return -1;
    return send_really(fd, message, flags);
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

static void descriptor_waits_for_room_in_a_full_socket(void **state)
{
    int channel[2];

    assert_true(process_channel(channel, NULL));
    full_sends = 3;
    assert_true(MESSAGE_SEND(channel[0], MESSAGE_RECEIPT, with_fd(STDERR_FILENO)));
    assert_int_equal(close(message_receive_fd(channel[1], LAUNCHER_TO_PROXY, MESSAGE_RECEIPT)), 0);
    close(channel[0]);
    close(channel[1]);
}

#define SEATBELT "/System/Library/Extensions/Sandbox.kext/Contents/MacOS/Sandbox"

static bool parse_report(const char *process, const char *sender, const char *message, struct denial *denial)
{
    char *line =
        format_string("{\"processImagePath\":\"%s\",\"senderImagePath\":\"%s\",\"eventMessage\":\"%s\"}",
                      process, sender, message);
    bool is_report = denial_parse(cursor_of(line), "tag", denial);

    free(line);
    return is_report;
}

static void report_is_read_whatever_the_program_is_called(void **state)
{
    static const struct {
        const char *message;
        struct denial denial;
    } cases[] = {
        {"Sandbox: nc(7) deny(1) network-outbound remote:*:80\\ntag-dsh",
         {DENIAL_CONNECT, SOURCE_DSH, 80, NULL, 1}},
        {"29 duplicate reports for Sandbox: nc(7) deny(1) network-outbound 192.0.2.1:9\\ntag-command",
         {DENIAL_CONNECT, SOURCE_COMMAND, 9, NULL, 29}},
        {"Sandbox: \xff\\n(1) deny(1) x (7) deny(1) network-outbound remote:*:80\\ntag-command",
         {DENIAL_CONNECT, SOURCE_COMMAND, 80, NULL, 1}},
        {"Sandbox: a(7) deny(1) network-outbound /private/var/run/mDNSResponder\\ntag-dsh",
         {DENIAL_LOOKUP, SOURCE_DSH, 53, NULL, 1}},
        {"Sandbox: a(7) deny(1) mach-lookup com.apple.dnssd.service\\ntag-dsh",
         {DENIAL_LOOKUP, SOURCE_DSH, 53, NULL, 1}},
        {"Sandbox: a(7) deny(1) network-outbound /private/var/run/a:80\\ntag-dsh",
         {DENIAL_OTHER, SOURCE_DSH, 80, NULL, 1}},
        {"Sandbox: a(7) deny(1) network-bind local:*:0\\ntag-dsh", {DENIAL_LISTEN, SOURCE_DSH, 0, NULL, 1}},
        {"Sandbox: a(7) deny(1) file-read-data /a b\\ntag-dsh\\ntag-command",
         {DENIAL_READ, SOURCE_COMMAND, 0, "/a b\ntag-dsh", 1}},
        {"Sandbox: a(7) deny(1) file-write-create /a", {DENIAL_WRITE, SOURCE_UNKNOWN, 0, "/a", 1}},
        {"Sandbox: a(7) deny(1) network-outbound remote:*:80\\nother-dsh",
         {DENIAL_OTHER, SOURCE_UNKNOWN, 0, NULL, 1}},
    };
    struct denial denial;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct denial *expected = &cases[i].denial;

        assert_true(parse_report("/kernel", SEATBELT, cases[i].message, &denial));
        assert_int_equal(denial.kind, expected->kind);
        assert_int_equal(denial.source, expected->source);
        assert_int_equal(denial.port, expected->port);
        assert_int_equal(denial.count, expected->count);
        assert_true(cursors_equal(cursor_of(denial.path), cursor_of(expected->path)));
        free(denial.path);
    }
    assert_false(parse_report("/usr/bin/logger", SEATBELT, cases[0].message, &denial));
    assert_false(parse_report("/kernel", "/kernel", cases[0].message, &denial));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(homebrew_s_settings_are_hidden_but_for_what_tools_need),
        cmocka_unit_test(path_is_spelled_as_on_the_disk_even_where_its_end_is_missing),
        cmocka_unit_test(descriptor_waits_for_room_in_a_full_socket),
        cmocka_unit_test(report_is_read_whatever_the_program_is_called),
        cmocka_unit_test(spelling_never_leads_to_another_folder),
        cmocka_unit_test(sender_waits_until_the_proxy_has_taken_what_was_sent),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
