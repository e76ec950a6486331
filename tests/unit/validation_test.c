#include "unit.h"

#include <stdlib.h>

#include "launcher/dsh/document.h"
#include "launcher/dsh/settings.h"
#include "launcher/dsh/web/validation.h"
#include "lib/base/memory.h"

static cJSON *parse(const char *yaml)
{
    cJSON *value = document_parse("test", cursor_of(yaml), NULL);

    assert_non_null(value);
    return value;
}

static void changes_that_do_not_fit_are_undone(void **state)
{
    /* Before, after, what is kept, and the first place that is undone. */
    static const char *const cases[][4] = {
        {"{}", "ui-theme: {preference: dark}", "ui-theme: {preference: dark}"},
        {"mine: [1]", "mine: [1]", "mine: [1]"},
        {"mine: [1]", "mine: [2]", "mine: [1]", "mine"},
        {"locale: {preference: en}", "{}", "{}"},
        {"locale: {preference: en}", "locale: {preference: e}", "locale: {preference: en}",
         "locale.preference"},
        {"{}", "locale: en", "{}", "locale"},
        {"{}", "shell: {timeoutMs: 5, cwd: /}", "shell: {timeoutMs: 5}", "shell.cwd"},
        {"{}", "shell: {timeoutMs: 0.5}", "shell: {}", "shell.timeoutMs"},
        {"{}", "shell: {timeoutMs: '5'}", "shell: {}", "shell.timeoutMs"},
        {"{}", "llm-pi-ai: {providers: {__proto__: {}}}", "llm-pi-ai: {providers: {}}",
         "llm-pi-ai.providers.__proto__"},
        {"{}", "agent-default-model: {model: \"a\\nb\"}", "agent-default-model: {}",
         "agent-default-model.model"},
        {"llm-pi-ai: {providers: {a: {models: [{id: m, compat: 1}]}}}",
         "llm-pi-ai: {providers: {a: {models: [{id: n, compat: 1}, {id: m, compat: 1}]}}}",
         "llm-pi-ai: {providers: {a: {models: [{id: n}, {id: m, compat: 1}]}}}",
         "llm-pi-ai.providers.a.models[].compat"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *before = parse(cases[i][0]), *after = parse(cases[i][1]), *wanted = parse(cases[i][2]);
        struct strings undone = {0};
        cJSON *kept = settings_validate(before, after, &undone);

        assert_true(cJSON_Compare(kept, wanted, true));
        assert_int_equal(undone.count, cases[i][3] != NULL);
        if (cases[i][3])
            assert_string_equal(undone.items[0], cases[i][3]);
        strings_free(&undone);
        cJSON_Delete(kept);
        cJSON_Delete(wanted);
        cJSON_Delete(after);
        cJSON_Delete(before);
    }
}

static cJSON *make_value(uint64_t *seed, int depth)
{
    static const char *const words[] = {"a", "true", "null",  "1",   "",  "a: b",
                                        "#", "- x",  "\"'\\", "é\t", "*", "ui-theme"};
    size_t kind = depth ? choose(seed, depth < 4 ? 6 : 4) : 5;

    if (kind < 2)
        return cJSON_CreateString(words[choose(seed, COUNT_OF(words))]);
    if (kind < 4)
        return kind == 2 ? cJSON_CreateNumber((double)choose(seed, 99) / 4)
                         : cJSON_CreateBool(choose(seed, 2) == 0);

    cJSON *parent = kind == 4 ? cJSON_CreateArray() : cJSON_CreateObject();
    for (size_t i = choose(seed, 9); i < COUNT_OF(words); i += 1 + choose(seed, 9))
        if (kind == 4)
            cJSON_AddItemToArray(parent, make_value(seed, depth + 1));
        else
            cJSON_AddItemToObject(parent, words[i], make_value(seed, depth + 1));
    return parent;
}

static void written_settings_read_back_the_same(void **state)
{
    uint64_t seed = 7;

    for (int round = 0; round < 2000; round++) {
        cJSON *settings = make_value(&seed, 0);
        struct text written = {0};

        settings_format(settings, &written);

        cJSON *again = parse(text_string(&written));
        assert_true(cJSON_Compare(settings, again, true));
        cJSON_Delete(again);
        cJSON_Delete(settings);
        text_free(&written);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_that_do_not_fit_are_undone),
        cmocka_unit_test(written_settings_read_back_the_same),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
