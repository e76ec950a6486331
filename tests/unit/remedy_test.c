#include "unit.h"

#include "lib/base/memory.h"
#include "lib/log/remedy.h"

static void each_refusal_gets_the_command_that_cures_it(void **state)
{
    static const struct {
        struct refused_attempt attempt;
        const char *command;
    } cases[] = {
        {{"a.example", 443, REASON_UNLISTED}, "dsh-airlock allow a.example"},
        {{"github", 443, REASON_UNANSWERED}, "dsh-airlock allow github."},
        {{"2001:db8::1", 22, REASON_UNLISTED}, "dsh-airlock allow '[2001:db8::1]:22'"},
        {{"a.example", 443, REASON_PRIVATE, "a.example:443"}, "dsh-airlock allow a.example:443 --private"},
        {{"a.example", 443, REASON_DENIED, "*.example"}, "dsh-airlock remove '*.example'"},
        {{"a.example", 443, REASON_MISSING_KEY, .detail = "A_KEY"}, "dsh-airlock --set-key A_KEY"},
        {{"a.example", 443, REASON_METHOD, "*"}, "dsh-airlock allow a.example"},
        {{"db.test", 5432, .is_direct = true, "tcp"}, "dsh-airlock allow db.test:5432"},
        {{"db.test", 5432, .is_direct = true, "udp"}, ""},
        {{"api.deepseek.com", 8443, REASON_DEEPSEEK, .is_direct = true, "tcp"}, ""},
        {{"169.254.169.254", 80, .is_direct = true, "tcp"}, ""},
        {{"$(x)", 443, REASON_UNLISTED}, ""},
        {{"a.example", 443, REASON_DECLINED}, ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};

        assert_int_equal(remedy_add(&text, &cases[i].attempt, &(struct suggestion_scope){0}) != REMEDY_NONE,
                         *cases[i].command != 0);
        assert_string_equal(text_string(&text), cases[i].command);
        text_free(&text);
    }
}

static void command_has_the_options_of_its_run_that_it_takes(void **state)
{
    struct suggestion_scope scope = {"acme", "/my files/it's.yaml", true};
    struct text text = {0};

    suggestion_add(&text, &scope, "allow", "a.example", "--private");
    text_add(&text, "\n");
    suggestion_add(&text, &scope, "key set", "K", NULL);
    assert_string_equal(
        text_string(&text),
        "airlock-proxy allow a.example --private --project acme --allowlist '/my files/it'\\''s.yaml'\n"
        "airlock-proxy key set K --project acme");
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_refusal_gets_the_command_that_cures_it),
                                       cmocka_unit_test(command_has_the_options_of_its_run_that_it_takes)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
