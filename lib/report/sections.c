#include "lib/report/sections.h"

#include <string.h>

#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/log/wording.h"

enum { SHORT_HASH = 12 };

/* A section while it is being filled. */
struct draft {
    const struct report *report;
    struct section section;
    struct text row[COLUMN_LIMIT];
    size_t row_limit, rows;
    uint64_t left_out;
};

static bool has_room(struct draft *draft)
{
    draft->left_out += draft->rows >= draft->row_limit;
    return draft->rows < draft->row_limit;
}

static void end_row(struct draft *draft)
{
    for (size_t i = 0; i < draft->section.column_count; i++)
        strings_adopt(&draft->section.cells, text_release(&draft->row[i]));
    draft->rows++;
}

static void add_unless_zero(struct text *cell, uint64_t number)
{
    if (number)
        wording_add_number(cell, number);
}

/* One source needs no number. */
static void add_sources(struct text *cell, const struct tally_row *row)
{
    for (enum source source = SOURCE_DSH; source < SOURCES; source++) {
        if (!row->by_source[source])
            continue;
        text_printf(cell, "%s%s", cell->size ? ", " : "", source_name(source));
        if (row->by_source[source] != row->attempts) {
            text_add(cell, " ");
            wording_add_number(cell, row->by_source[source]);
        }
    }
}

static void add_names(struct text *cell, struct cursor list)
{
    struct strings names = {0};

    record_list(list, &names);
    wording_add_list(cell, &names);
    strings_free(&names);
}

/* Failures first, and none of them is left out. */
static void fill_checks(struct draft *draft)
{
    for (int wants_failed = 1; wants_failed >= 0; wants_failed--) {
        for (size_t i = 0; i < draft->report->checks.count; i++) {
            const struct check *check = &draft->report->checks.items[i];

            if ((check->result == CHECK_FAILED) != wants_failed || (!wants_failed && !has_room(draft)))
                continue;
            text_add(&draft->row[0], check_result_name(check->result));
            text_add(&draft->row[1], check->group);
            text_add(&draft->row[2], check->name);
            text_add_bytes(&draft->row[3], cursor_trim(cursor_of(check->detail)));
            end_row(draft);
        }
    }
}

/* The next row from `*index` on that has one of two outcomes and finds room, or NULL. */
static const struct tally_row *next_host(struct draft *draft, size_t *index, enum outcome a, enum outcome b)
{
    while (*index < draft->report->tally.row_count) {
        const struct tally_row *row = draft->report->tally.rows[(*index)++];

        if ((row->outcome == a || row->outcome == b) && has_room(draft))
            return row;
    }
    return NULL;
}

/* Allowed hosts come first, so that no number of trapped names can push one off the page. */
static void fill_hosts(struct draft *draft)
{
    static const enum outcome order[] = {OUTCOME_ALLOWED, OUTCOME_TRAPPED};
    const struct tally_row *row;

    for (size_t pass = 0; pass < COUNT_OF(order); pass++) {
        for (size_t i = 0; (row = next_host(draft, &i, order[pass], order[pass])); end_row(draft)) {
            text_add(&draft->row[0], outcome_name(row->outcome));
            wording_add_target(&draft->row[1], cursor_of(row->host), row->port);
            text_add(&draft->row[2], row->rule);
            wording_add_number(&draft->row[3], row->attempts);
            add_unless_zero(&draft->row[4], row->failures);
            add_unless_zero(&draft->row[5], row->requests);
            wording_add_size(&draft->row[6], row->sent);
            wording_add_size(&draft->row[7], row->received);
            add_sources(&draft->row[8], row);
        }
    }
}

/* A reason from a later version is shown as the log has it. */
static void add_reason(struct text *cell, const struct tally_row *row)
{
    struct refused_attempt attempt = tally_row_attempt(row);

    if (row->outcome == OUTCOME_DIRECT)
        text_add(cell, "went round the proxy");
    else if (attempt.reason)
        remedy_add_cause(cell, &attempt);
    else
        text_add(cell, row->reason);
}

static void fill_refusals(struct draft *draft)
{
    const struct tally_row *row;

    for (size_t i = 0; (row = next_host(draft, &i, OUTCOME_REFUSED, OUTCOME_DIRECT)); end_row(draft)) {
        wording_add_target(&draft->row[0], cursor_of(row->host), row->port);
        add_reason(&draft->row[1], row);
        text_add(&draft->row[2], row->rule);
        wording_add_number(&draft->row[3], row->attempts);
        if (row->cut)
            wording_add_size(&draft->row[4], row->sent_first);
        add_sources(&draft->row[5], row);
    }
}

static void fill_lookups(struct draft *draft)
{
    const struct tally_row *row;

    for (size_t i = 0; (row = next_host(draft, &i, OUTCOME_LOOKED_UP, OUTCOME_LOOKED_UP)); end_row(draft)) {
        wording_add_target(&draft->row[0], cursor_of(row->host), 0);
        wording_add_number(&draft->row[1], row->attempts);
        add_sources(&draft->row[2], row);
    }
}

static void fill_examples(struct draft *draft, const struct examples *examples,
                          void (*fill_row)(struct text *row, const struct example *example))
{
    draft->left_out += examples->left_out;
    for (size_t i = 0; i < examples->count; i++) {
        if (has_room(draft)) {
            fill_row(draft->row, examples->items[i]);
            end_row(draft);
        }
    }
}

static void fill_model(struct text *row, const struct example *example)
{
    text_add(&row[0], outcome_name(outcome_of(EVENT_REQUEST, example->record.verdict)));
    text_add_bytes(&row[1], example->record.model);
    add_names(&row[2], example->record.models);
    wording_add_target(&row[3], example->record.host, example->record.port);
    wording_add_number(&row[4], example->count);
}

static void fill_models(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.models, fill_model);
}

static void fill_secret(struct text *row, const struct example *example)
{
    add_names(&row[0], example->record.secrets);
    wording_add_target(&row[1], example->record.host, example->record.port);
    text_add(&row[2], example->record.verdict == VERDICT_ALLOW ? "masked" : "the request was refused");
    wording_add_number(&row[3], example->count);
}

static void fill_secrets(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.secrets, fill_secret);
}

static void fill_trapped_request(struct text *row, const struct example *example)
{
    const struct record *record = &example->record;

    wording_add_time(&row[0], record->time);
    log_file_add_title(&row[1], example->file);
    text_printf(&row[2], "%.*s %.*s to ", CURSOR_FORMAT(record->method), CURSOR_FORMAT(record->path));
    wording_add_target(&row[2], record->host, record->port);
    add_names(&row[3], record->fields);
    add_names(&row[4], record->headers);
    wording_add_size(&row[5], record->body_bytes);
    wording_add_number(&row[6], example->count);
}

static void fill_trapped(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.trapped, fill_trapped_request);
}

static void fill_change(struct text *row, const struct example *example)
{
    const struct record *record = &example->record;
    struct cursor rules = record->rules;

    wording_add_time(&row[0], record->time);
    log_file_add_title(&row[1], example->file);
    if (record->event == EVENT_ASK) {
        text_printf(&row[2], "The user was asked: %.*s", CURSOR_FORMAT(record->answer));
        wording_add_target(&row[3], record->host, record->port);
    } else {
        text_add(&row[2],
                 record->event == EVENT_START ? "Started under other rules than the run before"
                     : record->failure.size   ? "A reload failed, and the rules stayed"
                                              : "Rules reloaded");
        text_add_bytes(&row[3],
                       record->failure.size ? record->failure : cursor_take_at_most(&rules, SHORT_HASH));
    }
}

static void fill_changes(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.changes, fill_change);
}

static void fill_permission(struct text *row, const struct example *example)
{
    wording_add_time(&row[0], example->record.time);
    log_file_add_title(&row[1], example->file);
    wording_add_answer(&row[2], example->record.answer);
    text_add_bytes(&row[3], example->record.action);
    text_add_bytes(&row[4], example->record.subject);
    wording_add_number(&row[5], example->count);
}

static void fill_permissions(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.granted, fill_permission);
    fill_examples(draft, &draft->report->details.refused, fill_permission);
}

static void fill_timeline(struct draft *draft)
{
    const struct timeline *timeline = &draft->report->details.timeline;

    if (!timeline_peak(timeline))
        return;
    text_add(&draft->section.remark, "Verdicts in steps of ");
    wording_add_duration(&draft->section.remark, (uint64_t)timeline->step * 1000);
    text_add(&draft->section.remark, "; the busiest step has ");
    wording_add_number(&draft->section.remark, timeline_peak(timeline));
    text_add(&draft->section.remark, ". Times are UTC.");
}

static void fill_runs(struct draft *draft)
{
    for (size_t i = 0; i < draft->report->series.count; i++) {
        const struct log_file *file = draft->report->series.files[i];
        struct cursor rules = file->start.rules;

        if (!has_room(draft))
            continue;
        text_add(&draft->row[0], integrity_name(file->verification.integrity));
        log_file_add_title(&draft->row[1], file);
        wording_add_time(&draft->row[2], file->start.time);
        text_add_bytes(&draft->row[3], file->start.model);
        text_add_bytes(&draft->row[4], cursor_take_at_most(&rules, SHORT_HASH));
        text_add(&draft->row[5], file->name);
        wording_add_number(&draft->row[6], file->verification.records);
        end_row(draft);
    }
}

static void fill_facts(struct draft *draft)
{
    for (size_t i = 0; i < draft->report->fact_names.count; i++) {
        text_add(&draft->row[0], draft->report->fact_names.items[i]);
        text_add(&draft->row[1], draft->report->fact_values.items[i]);
        end_row(draft);
    }
}

/* clang-format off */
static const struct outline {
    const char *title;
    void (*fill)(struct draft *draft);
    const char *if_empty; /* NULL to leave an empty section out */
    struct column columns[COLUMN_LIMIT];
} outlines[] = {
    {"Checks", fill_checks, NULL, {{"Result", COLUMN_STATE}, {"Part", COLUMN_GROUP}, {"Check"}, {"Detail"}}},
    {"Hosts", fill_hosts, "No host was contacted.",
     {{"Verdict", COLUMN_STATE}, {"Host", COLUMN_CODE}, {"Rule", COLUMN_CODE}, {"Connections", COLUMN_NUMBER},
      {"Failed", COLUMN_NUMBER}, {"Requests read", COLUMN_NUMBER}, {"Sent", COLUMN_NUMBER},
      {"Received", COLUMN_NUMBER}, {"From"}}},
    {"Models asked for", fill_models, "No request that the proxy could read named a model.",
     {{"Verdict", COLUMN_STATE}, {"Model", COLUMN_CODE}, {"Fallbacks", COLUMN_CODE}, {"Host", COLUMN_CODE},
      {"Requests", COLUMN_NUMBER}}},
    {"Secrets withheld", fill_secrets, NULL,
     {{"Names", COLUMN_CODE}, {"Host", COLUMN_CODE}, {"How"}, {"Requests", COLUMN_NUMBER}}},
    {"Trapped requests", fill_trapped, "The trap read no request.",
     {{"First seen", COLUMN_TIME}, {"Run"}, {"Request", COLUMN_CODE}, {"Body fields", COLUMN_CODE},
      {"Headers", COLUMN_CODE}, {"Body", COLUMN_NUMBER}, {"Times", COLUMN_NUMBER}}},
    {"Refusals", fill_refusals, "Nothing was refused.",
     {{"Host", COLUMN_CODE}, {"Reason"}, {"Rule", COLUMN_CODE}, {"Attempts", COLUMN_NUMBER},
      {"Sent before", COLUMN_NUMBER}, {"From"}}},
    {"Names looked up, and answered inside the box", fill_lookups, NULL,
     {{"Name", COLUMN_CODE}, {"Lookups", COLUMN_NUMBER}, {"From"}}},
    {"Permissions asked for", fill_permissions, NULL,
     {{"First asked", COLUMN_TIME}, {"Run"}, {"Answer"}, {"Action"}, {"Subject", COLUMN_CODE},
      {"Times", COLUMN_NUMBER}}},
    {"Rule changes", fill_changes, "The rules did not change.",
     {{"Time", COLUMN_TIME}, {"Run"}, {"Change"}, {"Detail", COLUMN_CODE}}},
    {"Timeline", fill_timeline, NULL},
    {"Runs", fill_runs, NULL,
     {{"Log", COLUMN_STATE}, {"Run"}, {"Started", COLUMN_TIME}, {"Model", COLUMN_CODE}, {"Rules", COLUMN_CODE},
      {"File", COLUMN_CODE}, {"Records", COLUMN_NUMBER}}},
    {"About this report", fill_facts, NULL, {{"Item"}, {"Value", COLUMN_CODE}}},
};
/* clang-format on */

static void drop_empty_columns(struct section *section)
{
    struct section full = *section;
    bool is_used[COLUMN_LIMIT] = {0};

    for (size_t i = 0; i < full.cells.count; i++)
        is_used[i % full.column_count] |= full.cells.items[i][0] != '\0';
    section->column_count = 0;
    section->cells = (struct strings){0};
    for (size_t i = 0; i < full.column_count; i++)
        if (is_used[i])
            section->columns[section->column_count++] = full.columns[i];
    for (size_t i = 0; i < full.cells.count; i++)
        if (is_used[i % full.column_count])
            strings_add(&section->cells, full.cells.items[i]);
    strings_free(&full.cells);
}

void sections_write(struct text *out, const struct report *report, size_t row_limit,
                    void (*write)(struct text *out, const struct report *report,
                                  const struct section *section))
{
    for (const struct outline *outline = outlines; outline < outlines + COUNT_OF(outlines); outline++) {
        struct draft draft = {report, {outline->title}, .row_limit = row_limit};
        struct section *section = &draft.section;

        memcpy(section->columns, outline->columns, sizeof section->columns);
        while (section->column_count < COLUMN_LIMIT && section->columns[section->column_count].name)
            section->column_count++;
        outline->fill(&draft);
        if (draft.rows)
            drop_empty_columns(section);
        else
            text_add(&section->remark, outline->if_empty);
        if (draft.left_out) {
            text_add(&section->remark, "Not shown here: ");
            wording_add_number(&section->remark, draft.left_out);
            text_add(&section->remark, " more.");
        }
        if (draft.rows || section->remark.size)
            write(out, report, section);
        strings_free(&section->cells);
        text_free(&section->remark);
    }
}
