#include "unit.h"

#include "lib/base/json.h"
#include "lib/base/memory.h"
#include "proxy/console/history.h"

static void add_records(struct history *history, uint64_t first, uint64_t count, uint64_t *seed)
{
    for (uint64_t seq = first; seq < first + count; seq++) {
        char *line = format_string("{\"seq\":%llu,\"path\":\"%*s\",\"prev\":\"ab\"}", (unsigned long long)seq,
                                   (int)choose(seed, 4000), "");

        history_add(history, cursor_of(line));
        free(line);
    }
}

/* Reads to the end. Asserts that the records follow one another, and returns the number of the last. */
static uint64_t read_all(const struct history *history, uint64_t *position, uint64_t last, size_t *gaps)
{
    while (*position < history->end) {
        bool has_gap;
        struct cursor read = history_read(history, position, &has_gap);
        char *json = format_string("[%.*s]", CURSOR_FORMAT(read));
        cJSON *records = json_parse(cursor_of(json), NULL), *record;

        assert_true(cJSON_GetArraySize(records) > 0);
        *gaps += has_gap;
        if (has_gap)
            last = json_count(records->child, "seq") - 1;
        cJSON_ArrayForEach (record, records)
            assert_int_equal(json_count(record, "seq"), ++last);
        cJSON_Delete(records);
        free(json);
    }
    return last;
}

static void reader_that_keeps_up_gets_each_record_once(void **state)
{
    struct history history = {0};
    uint64_t seed = 1, position = 0, last = 0;
    size_t gaps = 0;

    while (history.newest < HISTORY_PAGE_LIMIT + 2) {
        uint64_t count = choose(&seed, 700), before = last;

        add_records(&history, last + 1, count, &seed);
        last = read_all(&history, &position, last, &gaps);
        assert_int_equal(last, before + count);
    }
    assert_int_equal(gaps, 0);
    history_free(&history);
}

static void oldest_records_make_room_and_a_late_reader_is_told(void **state)
{
    struct history history = {0};
    uint64_t seed = 2, position = 0;
    size_t gaps = 0;

    add_records(&history, 1, 15000, &seed);
    for (size_t i = 0; i < HISTORY_PAGE_LIMIT; i++)
        assert_true(history.pages[i].records.capacity <= HISTORY_PAGE_SIZE);
    assert_int_equal(read_all(&history, &position, 0, &gaps), 15000);
    assert_int_equal(gaps, 1);
    history_free(&history);
}

static void position_past_the_end_reads_nothing(void **state)
{
    struct history history = {0};
    uint64_t seed = 3, position = UINT64_MAX;
    bool has_gap;

    add_records(&history, 1, 3, &seed);
    assert_int_equal(history_read(&history, &position, &has_gap).size, 0);
    assert_int_equal(position, history.end);
    history_free(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reader_that_keeps_up_gets_each_record_once),
        cmocka_unit_test(oldest_records_make_room_and_a_late_reader_is_told),
        cmocka_unit_test(position_past_the_end_reads_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
