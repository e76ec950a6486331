#include "unit.h"

#include <string.h>

#include "launcher/limits/limits.h"
#include "lib/base/memory.h"
#include "lib/log/spending.h"
#include "lib/wire/token_usage.h"

#define MIB (UINT64_C(1) << 20)

static void values_are_read_as_people_write_them(void **state)
{
    static const struct {
        enum limit limit;
        uint64_t value;
        const char *spellings[8];
    } rows[] = {
        {LIMIT_MEMORY,
         4096 * MIB,
         {"memory=4G", "memory=4g", "Memory = 4 GB", "memory=4GiB", "memory=4\u00a0GB"}},
        {LIMIT_DISK, 1536 * MIB, {"disk=1.5G", "disk=1536M"}},
        {LIMIT_TIME, 5400000, {"time=1h30m", "time=90 min", "time=1.5 hours", "time=1h 30m", "time=5400s"}},
        {LIMIT_TOKENS, 500000, {"tokens=500k", "tokens=.5M", "tokens=500,000", "tokens=500_000"}},
        {LIMIT_TOKENS, 1100, {"tokens=1.1k"}},
        {LIMIT_CPUS, 290, {"cpus=0.29", "cpus=.29 cores"}},
        {LIMIT_PROCESSES, 0, {"processes=none", "processes=Off"}},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (const char *const *spelling = rows[i].spellings; *spelling; spelling++) {
            struct limits limits = {0};

            assert_true(limits_read_option(&limits, *spelling, NULL));
            assert_int_equal(limits_get(&limits, rows[i].limit), rows[i].value);
        }
    }
}

static void doubtful_values_are_refused(void **state)
{
    static const char *const doubtful[] = {
        "memory",        "memory=",         "memory=4096", "memory=1,5G", "memory=1,500G", "memory=-1G",
        "memory=0",      "memory=4K",       "memory=50%",  "memory=4G2M", "time=90",       "time=1:30",
        "time=1h30",     "tokens=500.000",  "tokens=1,50", "tokens=1e6",  "cpus=500m",     "cpus=1,500",
        "disk=9999999T", "time=1h,idle=1m", "=4G",
    };

    for (size_t i = 0; i < COUNT_OF(doubtful); i++)
        if (limits_read_option(&(struct limits){0}, doubtful[i], NULL))
            assert_string_equal(doubtful[i], "refused");
}

static void a_time_or_count_that_we_write_reads_back(void **state)
{
    uint64_t seed = 1;

    for (int round = 0; round < 1000; round++) {
        enum limit limit = round % 2 ? LIMIT_TIME : LIMIT_TOKENS;
        uint64_t value = (1 + choose(&seed, 5000)) * (round % 3 ? 1000 : 1);
        struct limits limits = {0};
        struct text text = {0};

        text_printf(&text, "%s=", limit_names[limit]);
        limit_add_value(&text, limit, value);
        assert_true(limits_read_option(&limits, text_string(&text), NULL));
        assert_int_equal(limits.stated[limit], value);
        text_free(&text);
    }
}

static void each_provider_s_tokens_are_found_however_the_reply_is_cut(void **state)
{
    static const struct {
        const char *reply;
        struct token_usage usage;
        bool breaks_off;
    } rows[] = {
        {": it's \"busy\n\ndata: {\"usage\":null}\n\ndata: "
         "{\"usage\":{\"prompt_tokens\":120,\"completion_tokens\":30,"
         "\"total_tokens\":150,\"prompt_tokens_details\":{\"cached_tokens\":100}}}\n\ndata: [DONE]\n\n",
         {120, 100, 30}},
        {"data: {\"response\":{\"usage\":{\"input_tokens\":7,\"output_tokens\":9,\"total_tokens\":16}}}\n",
         {7, 0, 9}},
        {"data: {\"message\":{\"usage\":{\"input_tokens\":10,\"cache_creation_input_tokens\":20,"
         "\"cache_read_input_tokens\":300,\"output_tokens\":1}}}\n\ndata: "
         "{\"usage\":{\"output_tokens\":45}}\n\n",
         {330, 300, 45}},
        {"[{\"usageMetadata\": {\n\"promptTokenCount\": 8}},\n{\"usageMetadata\": {\"promptTokenCount\": 8, "
         "\"candidatesTokenCount\": 5, \"thoughtsTokenCount\": 50, \"totalTokenCount\": 63}}]",
         {8, 0, 55}},
        {"{\"done\":false}\n{\"done\":true,\"prompt_eval_count\":26,\"eval_count\":290}\n", {26, 0, 290}},
        {"{\"usage\":{\"prompt_tokens\":5,\"completion_tokens\":2,\"total_tokens\":40}}", {5, 0, 35}},
        {"{\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":2,\"cached_tokens\":6}}", {9, 6, 2}},
        {"{\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":2,\"prompt_cache_hit_tokens\":6}}",
         {9, 6, 2}},
        /* What the model writes is no report. */
        {"{\"content\":[{\"text\":\"\\\\\\\"},\\\"usage\\\":{\\\"input_tokens\\\":99\",\"input\":{\"eval_"
         "count\":99,"
         "\"usage\":{\"input_tokens\":99}}}],\"usage\":{\"input_tokens\":3,\"output_tokens\":4}}",
         {3, 0, 4}},
        /* What has no count is estimated: 1000 for the call, 100 for its request, and its text. */
        {"", {.estimated = 1100}, true},
        {"data: {\"id\":\"not "
         "text\",\"choices\":[{\"delta\":{\"content\":\"12345678\"}}],\"usage\":{\"prompt_tokens\":0}}\n\n",
         {.estimated = 1102}},
        {"{\"message\":{\"usage\":{\"input_tokens\":10,\"output_tokens\":1}}}\n{\"delta\":{\"text\":"
         "\"12345678",
         {10, 0, 1, 1002},
         true},
        /* A client may hang up once it has the count, and a count covers the text beside it. */
        {"{\"delta\":\"12345678\"}\n{\"usage\":{\"input_tokens\":3,\"output_tokens\":4},\"text\":"
         "\"12345678\"}",
         {3, 0, 4},
         true},
    };

    for (uint64_t round = 1; round < 50 * COUNT_OF(rows); round++) {
        struct usage_scanner scanner = {0};
        uint64_t seed = round;

        for (struct cursor rest = cursor_of(rows[round % COUNT_OF(rows)].reply); rest.size;)
            usage_scan(&scanner, cursor_take_at_most(&rest, choose(&seed, round + 1)));

        struct token_usage usage = usage_result(&scanner, 400, !rows[round % COUNT_OF(rows)].breaks_off);
        assert_memory_equal(&usage, &rows[round % COUNT_OF(rows)].usage, sizeof usage);
    }
}

static void no_token_is_lost_past_the_number_of_rows(void **state)
{
    struct spending spending = {0};

    for (int i = 0; i < SPENDING_MODEL_LIMIT + 10; i++) {
        char *name = format_string("%d", i);
        struct record record = {
            .input_tokens = 2, .host = cursor_of("a"), .model = cursor_of(name), .detail = cursor_of(name)};

        spending_add_usage(&spending, &record);
        spending_add_hit(&spending, &record);
        free(name);
    }
    assert_int_equal(spending.model_count, SPENDING_MODEL_LIMIT + 1);
    assert_int_equal(spending.models[SPENDING_MODEL_LIMIT].input, 20);
    assert_int_equal(spending.hit_count, SPENDING_HIT_LIMIT);
    assert_string_equal(spending.hits[SPENDING_HIT_LIMIT - 1].text, "265");
    spending_free(&spending);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_read_as_people_write_them),
        cmocka_unit_test(doubtful_values_are_refused),
        cmocka_unit_test(a_time_or_count_that_we_write_reads_back),
        cmocka_unit_test(each_provider_s_tokens_are_found_however_the_reply_is_cut),
        cmocka_unit_test(no_token_is_lost_past_the_number_of_rows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
