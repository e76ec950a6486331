#include "lib/report/details.h"

#include <string.h>

#include "lib/base/memory.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

void details_set_period(struct details *details, int64_t first, int64_t last)
{
    static const int steps[] = {1,      2,          5,          10,          30,
                                MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE,
                                HOUR,   2 * HOUR,   6 * HOUR,   12 * HOUR,   DAY};
    struct timeline *timeline = &details->timeline;

    for (size_t i = 0; !timeline->count || timeline->count > TIMELINE_LIMIT; i++) {
        timeline->step = i < COUNT_OF(steps) ? steps[i] : 2 * timeline->step;
        timeline->start = first - first % timeline->step;
        timeline->count = 1 + (last < timeline->start ? 0 : (last - timeline->start) / timeline->step);
    }
}

/* A time outside the period, after a change of the clock, goes to the nearer end. */
static size_t step_of(struct details *details, struct cursor time)
{
    const struct timeline *timeline = &details->timeline;
    size_t size = sizeof details->last_time - 1;
    int64_t seconds;

    if (time.size >= size && memcmp(time.data, details->last_time, size) != 0
        && record_seconds(time, &seconds)) {
        size_t step = seconds < timeline->start ? 0 : (seconds - timeline->start) / timeline->step;

        details->last_step = step < timeline->count ? step : timeline->count - 1;
        memcpy(details->last_time, time.data, size);
    }
    return details->last_step;
}

/* Records are alike where all of `likeness` is. Returns NULL past the limit. */
static struct example *add_example(struct details *details, struct examples *examples,
                                   const struct log_file *file, const struct record *record,
                                   const struct cursor *likeness, size_t count)
{
    text_resize(&details->key, 0);
    for (size_t i = 0; i < count; i++) {
        text_add_bytes(&details->key, likeness[i]);
        text_add_bytes(&details->key, (struct cursor){"", 1});
    }

    struct example *example = table_get(&examples->by_key, text_cursor(&details->key));
    if (!example && examples->count == DETAIL_LIMIT) {
        examples->left_out++;
        return NULL;
    }
    if (!example) {
        example = allocate(sizeof *example);
        *example = (struct example){.line = cursor_copy(record->line), .file = file};
        record_parse(&example->record, (struct cursor){example->line, record->line.size});
        table_put(&examples->by_key, text_cursor(&details->key), example);
        examples->items = grow_array(examples->items, examples->count, sizeof(void *));
        examples->items[examples->count++] = example;
    }
    example->count++;
    return example;
}

static void merge_names(struct strings *names, struct cursor list)
{
    struct strings more = {0};

    record_list(list, &more);
    for (size_t i = 0; i < more.count && names->count <= NAMES_IN_AN_EXAMPLE; i++)
        if (!strings_contain(names, more.items[i]))
            strings_add(names, names->count < NAMES_IN_AN_EXAMPLE ? more.items[i] : "…");
    strings_free(&more);
}

static void add_trapped(struct details *details, const struct log_file *file, const struct record *record)
{
    struct cursor likeness[] = {cursor_of(file->path),
                                record->host,
                                {(const char *)&record->port, sizeof record->port},
                                record->method,
                                record->path};
    bool is_deepseek = cursor_equals(record->reason, reason_name(REASON_DEEPSEEK));
    struct example *example = add_example(details, is_deepseek ? &details->deepseek : &details->trapped, file,
                                          record, likeness, COUNT_OF(likeness));

    if (!example)
        return;
    example->total_bytes += record->body_bytes;
    if (record->body_bytes > example->largest_bytes)
        example->largest_bytes = record->body_bytes;
    if (example->count == 1 || !cursors_equal(record->fields, example->record.fields))
        merge_names(&example->fields, record->fields);
    if (example->count == 1 || !cursors_equal(record->headers, example->record.headers))
        merge_names(&example->headers, record->headers);
}

/* Follows the rules from record to record. Runs with labels are separate experiments, and no history. */
static bool starts_under_other_rules(struct details *details, const struct log_file *file,
                                     const struct record *record)
{
    if (!record->rules.size || record->failure.size)
        return false;

    bool are_other = record->event == EVENT_START && !file->label && details->last_file
        && log_file_shares_numbering(details->last_file, file)
        && !cursor_equals(record->rules, text_string(&details->last_rules));
    details->last_file = file;
    text_resize(&details->last_rules, 0);
    text_add_bytes(&details->last_rules, record->rules);
    return are_other;
}

/* What is taken back comes off the latest step that has any. */
void details_count(void *owner, const struct record *record, const struct tally_row *row, int64_t count)
{
    struct details *details = owner;
    struct timeline *timeline = &details->timeline;
    size_t step = timeline->count ? step_of(details, record->time) : 0;

    for (size_t tried = 1; count < 0 && tried < timeline->count && !timeline->attempts[step][row->outcome];
         tried++)
        step = (step ? step : timeline->count) - 1;
    timeline->attempts[step][row->outcome] += count;
}

void details_add(struct details *details, const struct log_file *file, const struct record *record)
{
    if (record->event == EVENT_ASK && record->action.size) {
        struct cursor likeness[] = {cursor_of(file->path), record->action, record->subject, record->answer};

        add_example(details, record_answer_grants(record->answer) ? &details->granted : &details->refused,
                    file, record, likeness, COUNT_OF(likeness));
    } else if (starts_under_other_rules(details, file, record) || record->event == EVENT_RELOAD
               || record->event == EVENT_ASK) {
        add_example(details, &details->changes, file, record, &record->line, 1);
    }
    if (record->event != EVENT_REQUEST)
        return;
    if (record->model.size || record->models.size) {
        struct cursor likeness[] = {record->model, record->models, record->host, record->verdict_name};

        add_example(details, &details->models, file, record, likeness, COUNT_OF(likeness));
    }
    if (record->secrets.size) {
        struct cursor likeness[] = {record->secrets, record->host, record->verdict_name};

        add_example(details, &details->secrets, file, record, likeness, COUNT_OF(likeness));
    }
    if (record->verdict == VERDICT_TRAP)
        add_trapped(details, file, record);
}

static void free_example(void *value)
{
    struct example *example = value;

    record_free(&example->record);
    strings_free(&example->fields);
    strings_free(&example->headers);
    free(example->line);
    free(example);
}

void details_free(struct details *details)
{
    struct examples *lists[] = {&details->models,  &details->secrets, &details->trapped, &details->deepseek,
                                &details->changes, &details->granted, &details->refused};

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        table_free(&lists[i]->by_key, free_example);
        free(lists[i]->items);
    }
    text_free(&details->key);
    text_free(&details->last_rules);
}

uint64_t timeline_drawn(const struct timeline *timeline, size_t step, enum outcome outcome)
{
    const uint64_t *attempts = timeline->attempts[step];

    if (outcome == OUTCOME_REFUSED)
        return attempts[OUTCOME_REFUSED] + attempts[OUTCOME_DIRECT];
    return outcome == OUTCOME_DIRECT ? 0 : attempts[outcome];
}

uint64_t timeline_peak(const struct timeline *timeline)
{
    uint64_t peak = 0;

    for (size_t step = 0; step < timeline->count; step++) {
        uint64_t total = 0;

        for (size_t outcome = 0; outcome < OUTCOME_LOOKED_UP; outcome++)
            total += timeline->attempts[step][outcome];
        peak = total > peak ? total : peak;
    }
    return peak;
}

const char *timeline_time(const struct timeline *timeline, size_t step, char text[RECORD_TIME_SIZE])
{
    return record_time(timeline->start + (int64_t)step * timeline->step, text);
}
