/* Limits of docs/limits.md on what the launcher reads, at their edge and just past it. */
#include "unit.h"

#include "launcher/checks/selftest/probes.h"
#include "launcher/dsh/confined/validation.h"
#include "launcher/dsh/document.h"
#include "launcher/permissions/syntax.h"
#include "scratch_paths.h"

/* `start`, and as many zeros as make the size. */
static void write_padded(const char *path, const char *start, int size)
{
    char *content = format_string("%s%0*d", start, size - (int)cursor_of(start).size, 0);

    assert_true(file_replace(path, cursor_of(content), 0600, NULL));
    free(content);
}

static void a_settings_file_may_have_1_mib(void **state)
{
    paths.dsh_settings = format_string("%s/.dsh", paths.boundary.fake_home);
    for (int past = 0; past <= 1; past++) {
        write_padded("fake/.dsh/settings.yaml", "a: b #", (1 << 20) + past);

        cJSON *settings = document_read(&paths, "settings.yaml", NULL);
        assert_int_equal(settings == NULL, past);
        cJSON_Delete(settings);
    }
}

static void a_list_of_probes_may_have_64_kib(void **state)
{
    for (int past = 0; past <= 1; past++) {
        struct probes probes = {0};

        write_padded("fake/selftest-probes", "/a\n#", 64 * 1024 + past);
        probes_add_listed_in(&probes, paths.boundary.fake_home);
        assert_int_equal(probes.count, 1);
        assert_int_equal(probes.items[0].method == NULL, past);
        probes_free(&probes);
    }
}

static void a_value_left_by_setup_may_have_2048_bytes(void **state)
{
    for (int past = 0; past <= 1; past++) {
        char *text = format_string("{\"agent-default-model\": {\"model\": \"%0*d\"}}", 2048 + past, 0);
        cJSON *before = cJSON_CreateObject(), *after = cJSON_Parse(text);
        struct strings undone = {0};

        cJSON_Delete(settings_validate(before, after, &undone));
        assert_int_equal(undone.count, past);
        strings_free(&undone);
        cJSON_Delete(after);
        cJSON_Delete(before);
        free(text);
    }
}

/* The kernel enforces it. Spending the time would only show that. */
static void the_parser_of_command_lines_gets_2_s_of_cpu(void **state)
{
    char *parser = format_string("%s/parser", paths.boundary.fake_home);

    assert_true(
        file_replace(parser, cursor_of("#!/bin/sh\nprintf '{\"seconds\": %s}' $(ulimit -t)\n"), 0700, NULL));

    cJSON *tree = syntax_parse(parser, "true", NULL);
    assert_int_equal(json_count(tree, "seconds"), 2);
    cJSON_Delete(tree);
    free(parser);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_settings_file_may_have_1_mib),
        cmocka_unit_test(a_list_of_probes_may_have_64_kib),
        cmocka_unit_test(a_value_left_by_setup_may_have_2048_bytes),
        cmocka_unit_test(the_parser_of_command_lines_gets_2_s_of_cpu),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
