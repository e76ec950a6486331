/* Limits of docs/limits.md on what the launcher reads, at their edge and just past it. */
#include "unit.h"

#include "launcher/checks/selftest/probes.h"
#include "launcher/dsh/document.h"
#include "launcher/dsh/web/validation.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_settings_file_may_have_1_mib),
        cmocka_unit_test(a_list_of_probes_may_have_64_kib),
        cmocka_unit_test(a_value_left_by_setup_may_have_2048_bytes),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
