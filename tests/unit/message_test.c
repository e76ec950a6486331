/* The codec between our processes, and the table of who may send what. */
#include "unit.h"

#include <string.h>
#include <unistd.h>

#include "lib/ipc/message.h"
#include "lib/process/process.h"

static enum message_type type_of(enum route route, const char *json)
{
    struct message message = message_parse(cursor_of(json), route);
    enum message_type type = message.type;

    message_free(&message);
    return type;
}

static void any_string_arrives_byte_for_byte(void **state)
{
    uint64_t seed = 13;
    int ends[2];

    assert_true(process_channel(ends, NULL));
    for (int round = 0; round < 500; round++) {
        struct strings words = {0};
        char word[24] = "";

        for (size_t i = 0, size = choose(&seed, sizeof word); i < size; i++)
            word[i] = (char)(1 + choose(&seed, round % 2 ? 255 : 127));
        assert_true(MESSAGE_SEND(
            ends[0], MESSAGE_COMMAND, with_texts("command", &(struct strings){(char *[]){"", word}, 2}),
            with_texts("environment", &words), with_text("folder", word), with_flag("is_read_only", true)));

        struct message message = message_receive(ends[1], DSH_TO_BROKER);
        message_texts(&message, "command", &words);
        assert_int_equal(words.count, 2);
        assert_string_equal(words.items[1], word);
        assert_string_equal(json_string(message.body, "folder"), word);
        strings_free(&words);
        message_free(&message);
    }
    close(ends[0]);
    close(ends[1]);
}

static void a_message_comes_only_on_its_own_route(void **state)
{
    const char *ticket = "{\"type\":\"ticket\",\"credential\":\"a:b\",\"valid\":true}";

    assert_int_equal(type_of(LAUNCHER_TO_PROXY, ticket), MESSAGE_TICKET);
    assert_int_equal(type_of(DSH_TO_BROKER, ticket), MESSAGE_NONE);
    assert_int_equal(type_of(AUTHORIZER_TO_PROXY, ticket), MESSAGE_NONE);
}

static void members_must_be_as_the_table_says(void **state)
{
    static const char *const refused[] = {
        "",
        "[]",
        "{\"text\":\"a\"}",
        "{\"type\":\"error\"}",
        "{\"type\":\"error\",\"text\":1}",
        "{\"type\":\"error\",\"text\":\"a\",\"is_bad_input\":\"yes\"}",
        "{\"type\":\"error\",\"text\":\"a\",\"more\":true}",
        "{\"type\":\"error\",\"text\":\"a\",\"text\":\"b\"}",
        "{\"type\":\"error\",\"text\":{\"base64\":\"YQBi\"}}",
        "{\"type\":\"error\",\"text\":{\"base64\":\"!\"}}",
    };

    assert_int_equal(type_of(HELPER_TO_PARENT, "{\"type\":\"error\",\"text\":\"a\"}"), MESSAGE_ERROR);
    assert_int_equal(type_of(HELPER_TO_PARENT, "{\"type\":\"error\",\"text\":\"a\",\"is_bad_input\":true}"),
                     MESSAGE_ERROR);
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        assert_string_equal(type_of(HELPER_TO_PARENT, refused[i]) ? refused[i] : "refused", "refused");
    assert_int_equal(type_of(WATCHDOG_TO_LAUNCHER, "{\"type\":\"need_files\",\"paths\":[\"/a\",1]}"),
                     MESSAGE_NONE);
}

static void a_descriptor_comes_only_where_one_is_due(void **state)
{
    int ends[2], watched[2];

    assert_true(process_channel(ends, NULL) && process_channel(watched, NULL));
    assert_true(MESSAGE_SEND(ends[0], MESSAGE_STREAM));
    assert_int_equal(message_receive(ends[1], DSH_TO_SUPERVISOR).type, MESSAGE_NONE);

    assert_true(MESSAGE_SEND(ends[0], MESSAGE_SIGNAL, with_count("number", 1), with_fd(watched[1])));
    assert_int_equal(message_receive(ends[1], DSH_TO_SUPERVISOR).type, MESSAGE_NONE);
    close(watched[1]);
    assert_true(descriptor_is_ready(watched[0], 0)); /* no copy of it is left open */
    close(watched[0]);
    close(ends[0]);
    close(ends[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_string_arrives_byte_for_byte),
        cmocka_unit_test(a_message_comes_only_on_its_own_route),
        cmocka_unit_test(members_must_be_as_the_table_says),
        cmocka_unit_test(a_descriptor_comes_only_where_one_is_due),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
