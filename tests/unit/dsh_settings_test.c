#include "unit.h"

#include <string.h>

#include "launcher/dsh/confined/composition.h"
#include "launcher/dsh/deepseek.h"
#include "launcher/dsh/document.h"
#include "launcher/dsh/settings.h"
#include "lib/base/memory.h"
#include "lib/policy/load.h"

#define GUARD_ROWS "- {id: sandbox, config: {runnerCommand: [ours]}}\n- {id: agent-loop, inject: [guard]}\n"
#define VITAL_ROWS                                                                                           \
    "- {id: settings, config: {path: /copy}}\n"                                                              \
    "- {id: llm-pi-ai, config: {providers: {local: {models: [{id: '1.5'}]}}}}\n"                             \
    "- {id: agent-default-model, config: {provider: local, model: '1.5'}}\n"
#define UNGUARDED VITAL_ROWS "- {id: web, config: {searchProvider: airlock}}\n"
#define LAYER UNGUARDED GUARD_ROWS

static struct policy *traps;

static cJSON *parse(const char *yaml)
{
    cJSON *value = document_parse("test", cursor_of(yaml), NULL);

    assert_non_null(value);
    return value;
}

static void assert_same(cJSON *value, const char *json)
{
    char *printed = cJSON_PrintUnformatted(value);

    assert_string_equal(printed, json);
    free(printed);
    cJSON_Delete(value);
}

/* `cause` is part of the message, or NULL for a pass. */
static void assert_verdict(const char *composed, const char *cause)
{
    cJSON *rows = parse(composed), *layer = parse(LAYER);
    struct error error = {""};

    assert_int_equal(
        composition_check(rows, &(struct composition_terms){layer, traps, deepseek_is_in_row}, &error),
        !cause);
    assert_non_null(strstr(error.text, cause ? cause : ""));
    cJSON_Delete(rows);
    cJSON_Delete(layer);
}

static void scalars_keep_the_types_that_dsh_gives_them(void **state)
{
    assert_same(parse("[1, 0.5, '1', true, False, 'true', no, ~, 2026-08-13.1, inf, !!js true, '']"),
                "[1,0.5,\"1\",true,false,\"true\",\"no\",null,\"2026-08-13.1\",\"inf\",\"true\",\"\"]");
}

static void rows_that_are_off_or_harmless_pass(void **state)
{
    assert_verdict(LAYER "- {id: llm-deepseek, name: '@deepseek-ai/dsh-llm-deepseek', disabled: true}\n"
                         "- {id: timer, name: '@deepseek-ai/cordis-plugin-timer'}\n"
                         "- {id: mine, name: /home/deepseek-fan/plugin.mjs}\n"
                         "- {id: off, group: true, disabled: true, config: [{id: llm-deepseek}]}\n",
                   NULL);
}

static void a_row_that_faces_deepseek_fails_however_it_is_written(void **state)
{
    const char *rows[] = {
        LAYER "- {id: product-analytics}",
        LAYER "- {id: preset, config: {plugins: [{group: true, config: [{name: dsh-new-deepseek}]}]}}",
        LAYER "- {id: x, name: '@deepseek-ai/dsh-session-telemetry-otel'}",
        LAYER "- {id: x, name: '@deepseek-ai/dsh-something-new-deepseek'}",
        LAYER "- {id: new-deepseek-row}",
        LAYER "- {id: llm-deepseek, disabled: !!js true}",
        LAYER "- {id: g, group: true, config: [{id: command-feedback}]}",
        LAYER "- {id: x, config: {exporter: {urls: ['https://A.DeepSeekSvc.com./v1']}}}",
        LAYER "- {id: x, config: {providers: {deepseek: {}}}}",
        LAYER "- {id: x, config: {agents: [{provider: deepseek-official}]}}",
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_verdict(rows[i], "points at DeepSeek");
}

static void a_layer_that_did_not_take_fails(void **state)
{
    assert_verdict(VITAL_ROWS, "\"web\" is missing");
    assert_verdict(VITAL_ROWS "- {id: web, config: {searchProvider: other}}", "\"web\"");
    assert_verdict(VITAL_ROWS "- {id: web, disabled: true, config: {searchProvider: airlock}}", "\"web\"");
    assert_verdict("- {id: settings}\n" LAYER, "\"settings\"");
    assert_verdict(UNGUARDED, "\"sandbox\"");
    assert_verdict(LAYER "- {id: agent-loop}", "\"agent-loop\"");
    assert_verdict("Usage", "no list");
}

static void saved_settings_lose_deepseek_and_keep_the_rest(void **state)
{
    cJSON *settings = parse("llm-deepseek: {apiKeyEnv: K}\n"
                            "agent-default-model: {provider: deepseek-official, model: m}\n"
                            "llm-pi-ai:\n"
                            "  providers:\n"
                            "    deepseek: {}\n"
                            "    gw: {baseURL: 'https://api.deepseek.com/v1'}\n"
                            "    ollama: {models: [{id: deepseek-r1}]}\n"
                            "ui-theme: {mode: dark}\n");
    struct strings removed = {0};

    settings_remove_deepseek(settings, traps, &removed);
    assert_int_equal(removed.count, 4);
    assert_same(settings,
                "{\"llm-pi-ai\":{\"providers\":{\"ollama\":{\"models\":[{\"id\":\"deepseek-r1\"}]}}},"
                "\"ui-theme\":{\"mode\":\"dark\"}}");
    strings_free(&removed);
}

static void the_chosen_model_outranks_saved_settings_and_keeps_their_tuning(void **state)
{
    cJSON *settings = parse("agent-default-model: {provider: openai, model: old}\n"
                            "llm-pi-ai:\n"
                            "  providers:\n"
                            "    openai: {baseURL: 'https://old.example', reasoning: high,\n"
                            "             modelOverrides: {new: {maxTokens: 9}}}\n");
    struct model model;

    assert_true(model_parse(&model, "openai/new", NULL, NULL));
    settings_select_model(settings, &model);
    assert_same(settings,
                "{\"llm-pi-ai\":{\"providers\":{\"openai\":{\"reasoning\":\"high\","
                "\"models\":[{\"maxTokens\":9,\"id\":\"new\"}],\"apiKeyEnv\":\"OPENAI_API_KEY\"}}}}");
    model_free(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_keep_the_types_that_dsh_gives_them),
        cmocka_unit_test(rows_that_are_off_or_harmless_pass),
        cmocka_unit_test(a_row_that_faces_deepseek_fails_however_it_is_written),
        cmocka_unit_test(a_layer_that_did_not_take_fails),
        cmocka_unit_test(saved_settings_lose_deepseek_and_keep_the_rest),
        cmocka_unit_test(the_chosen_model_outranks_saved_settings_and_keeps_their_tuning),
    };

    traps = deepseek_traps(NULL);

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    policy_free(traps);
    return failures;
}
