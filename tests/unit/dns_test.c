#include "unit.h"

#include <string.h>

#include "lib/wire/dns.h"

#define BYTES(literal) ((struct cursor){(literal), sizeof(literal) - 1})
#define HEADER "\x12\x34\1\0\0\1\0\0\0\0\0\1"
#define QUESTION "\3WwW\3x.y\4test\0\0\1\0\1"

static void an_answer_repeats_the_question_and_cannot_be_cached(void **state)
{
    struct cursor wanted =
        BYTES("\x12\x34\x81\x80\0\1\0\1\0\0\0\0" QUESTION "\xc0\x0c\0\1\0\1\0\0\0\0\0\4\1\2\3\4");
    struct dns_question question;
    struct text answer = {0};

    assert_true(dns_parse_question(BYTES(HEADER QUESTION "more records"), &question));
    assert_string_equal(question.name, "www.x\\046y.test");
    dns_add_answer(&answer, &question, BYTES("\1\2\3\4"));
    assert_int_equal(answer.size, wanted.size);
    assert_memory_equal(answer.data, wanted.data, wanted.size);
    assert_false(dns_parse_question(text_cursor(&answer), &question));
    text_free(&answer);
}

static void a_cut_off_or_compressed_question_is_refused(void **state)
{
    struct dns_question question;

    for (struct cursor message = BYTES(HEADER QUESTION); message.size--;)
        assert_false(dns_parse_question(message, &question));
    assert_false(dns_parse_question(BYTES(HEADER "\xc0\x0c\0\1\0\1"), &question));
}

static void a_name_is_taken_up_to_255_bytes_whatever_they_are(void **state)
{
    uint64_t seed = 1;

    for (int round = 0; round < 2000; round++) {
        struct dns_question question;
        struct text message = {0};
        size_t name_size = 1;

        text_add_bytes(&message, BYTES(HEADER));
        for (size_t labels = choose(&seed, 9); labels--;) {
            char label[64];

            memset(label, (int)choose(&seed, 256), sizeof label);
            label[0] = (char)(1 + choose(&seed, 63));
            text_add_bytes(&message, (struct cursor){label, label[0] + 1});
            name_size += label[0] + 1;
        }
        text_add_bytes(&message, BYTES("\0\0\1\0\1"));
        assert_int_equal(dns_parse_question(text_cursor(&message), &question), name_size <= 255);
        if (name_size <= 255)
            assert_int_equal(strspn(question.name, "abcdefghijklmnopqrstuvwxyz0123456789-_.\\"),
                             strlen(question.name));
        text_free(&message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_repeats_the_question_and_cannot_be_cached),
        cmocka_unit_test(a_cut_off_or_compressed_question_is_refused),
        cmocka_unit_test(a_name_is_taken_up_to_255_bytes_whatever_they_are),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
