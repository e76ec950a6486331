#include "lib/report/sections.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/log/wording.h"

enum { SHORT_HASH = 12 };

/* The table in which a host's row stands. */
enum host_kind { HOSTS_DEEPSEEK, HOSTS_OWN_TRAPS, HOSTS_REFUSED, HOSTS_ALLOWED, HOSTS_LOOKED_UP };

/* A section while it is being filled. */
struct draft {
    const struct report *report;
    struct section section;
    enum host_kind hosts;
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

static enum host_kind kind_of(const struct tally_row *row)
{
    static const enum host_kind kinds[OUTCOMES] = {HOSTS_OWN_TRAPS, HOSTS_REFUSED, HOSTS_REFUSED,
                                                   HOSTS_ALLOWED, HOSTS_LOOKED_UP};

    return row->is_deepseek ? HOSTS_DEEPSEEK : kinds[row->outcome];
}

static void fill_allowed(struct draft *draft, const struct tally_row *row)
{
    wording_add_number(&draft->row[1], row->attempts);
    add_unless_zero(&draft->row[2], row->failures);
    add_unless_zero(&draft->row[3], row->requests);
    wording_add_size(&draft->row[4], row->sent);
    wording_add_size(&draft->row[5], row->received);
    text_add(&draft->row[6], strcmp(row->rule, row->host) == 0 ? "" : row->rule);
    if (!row->attempts && !draft->section.remark.size)
        text_add(&draft->section.remark,
                 "Where a host has no connection, the proxy had opened one, and then "
                 "stopped the request before any of it left.");
}

/* A reason from a later version is shown as the log has it. */
static void add_reason(struct text *cell, const struct tally_row *row)
{
    struct refused_attempt attempt = tally_row_attempt(row);

    if (row->outcome == OUTCOME_TRAPPED)
        text_add(cell,
                 row->protocol[0]                 ? "tried to connect without the proxy"
                     : row->port || !row->host[0] ? "tried to connect"
                                                  : "looked the name up");
    else if (row->outcome == OUTCOME_DIRECT)
        text_add(cell,
                 remedy_is_for_listening(&attempt) ? "tried to accept connections"
                                                   : "tried to connect without the proxy");
    else if (attempt.reason)
        remedy_add_cause(cell, &attempt);
    else
        text_add(cell, row->reason);
}

static void fill_stopped(struct draft *draft, const struct tally_row *row)
{
    add_reason(&draft->row[1], row);
    wording_add_number(&draft->row[2], row->attempts);
    if (row->cut)
        wording_add_size(&draft->row[3], row->sent_first);
    if (row->cut && !draft->section.remark.size)
        text_add(&draft->section.remark,
                 "\"Sent first\" is what had left on a connection that was allowed, "
                 "before the proxy found cause to stop it.");
    text_add(&draft->row[4], row->is_deepseek ? "" : row->rule);
}

/* Each such table starts with the host, and ends with who made the attempts. */
static void fill_hosts(struct draft *draft)
{
    for (size_t i = 0; i < draft->report->tally.row_count; i++) {
        const struct tally_row *row = draft->report->tally.rows[i];

        if (kind_of(row) != draft->hosts || !has_room(draft))
            continue;
        wording_add_host(&draft->row[0], row);
        if (draft->hosts == HOSTS_LOOKED_UP)
            wording_add_number(&draft->row[1], row->attempts);
        else
            (draft->hosts == HOSTS_ALLOWED ? fill_allowed : fill_stopped)(draft, row);
        add_sources(&draft->row[draft->section.column_count - 1], row);
        end_row(draft);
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
    text_add_bytes(&row[0], example->record.model);
    text_add(&row[1], example->record.verdict == VERDICT_ALLOW ? "allowed" : "stopped");
    add_names(&row[2], example->record.models);
    wording_add_target(&row[3], example->record.host, example->record.port);
    wording_add_number(&row[4], example->count);
}

static void fill_models(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.models, fill_model);
}

static void fill_tokens(struct draft *draft)
{
    const struct spending *spending = &draft->report->tally.spending;

    for (size_t i = 0; i < spending->model_count; i++) {
        const struct model_spending *model = &spending->models[i];

        if (!has_room(draft))
            continue;
        text_add(&draft->row[0], model->host[0] ? model->model : "all others");
        text_add(&draft->row[1], model->host);
        wording_add_number(&draft->row[2], model->calls);
        wording_add_number(&draft->row[3], model->input);
        add_unless_zero(&draft->row[4], model->cached);
        wording_add_number(&draft->row[5], model->output);
        add_unless_zero(&draft->row[6], model->unreported);
        add_unless_zero(&draft->row[7], model->estimated);
        end_row(draft);
    }
}

static void fill_limits_hit(struct draft *draft)
{
    const struct spending *spending = &draft->report->tally.spending;

    for (size_t i = 0; i < spending->hit_count; i++) {
        if (!has_room(draft))
            continue;
        text_add(&draft->row[0], spending->hits[i].text);
        wording_add_number(&draft->row[1], spending->hits[i].count);
        end_row(draft);
    }
}

static void fill_secret(struct text *row, const struct example *example)
{
    add_names(&row[0], example->record.secrets);
    wording_add_target(&row[1], example->record.host, example->record.port);
    text_add(&row[2],
             example->record.verdict == VERDICT_ALLOW ? "masked with a stand-in" : "the request was refused");
    wording_add_number(&row[3], example->count);
}

static void fill_secrets(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.secrets, fill_secret);
}

static void fill_trapped_request(struct text *row, const struct example *example)
{
    const struct record *record = &example->record;

    text_printf(&row[0], "%.*s %.*s to ", CURSOR_FORMAT(record->method), CURSOR_FORMAT(record->path));
    wording_add_target(&row[0], record->host, record->port);
    wording_add_number(&row[1], example->count);
    wording_add_size(&row[2], example->total_bytes);
    wording_add_size(&row[3], example->largest_bytes);
    wording_add_list(&row[4], &example->fields);
    wording_add_list(&row[5], &example->headers);
    log_file_add_title(&row[6], example->file);
    wording_add_time(&row[7], record->time);
}

static void fill_deepseek_requests(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.deepseek, fill_trapped_request);
}

static void fill_trapped(struct draft *draft)
{
    fill_examples(draft, &draft->report->details.trapped, fill_trapped_request);
}

/* An answer from a later version is shown as the log has it. */
static void add_host_answer(struct text *cell, struct cursor answer)
{
    static const char *const sentences[][2] = {
        {"once", "The user allowed it once"},
        {"run", "The user allowed it for this run"},
        {"results", "The user allowed search results for this run"},
        {"read_only", "The user allowed it always, for reading only"},
        {"always", "The user allowed it always"},
        {"deny", "The user refused it for this run"},
        {"revoked", "The user took an answer back"},
        {"timeout", "The user was asked, and did not answer in time"},
        {"rules", "The user was asked, and a change of the rules settled it"},
    };

    for (size_t i = 0; i < COUNT_OF(sentences); i++)
        if (cursor_equals(answer, sentences[i][0]))
            text_add(cell, sentences[i][1]);
    if (!cell->size)
        text_printf(cell, "The user was asked: %.*s", CURSOR_FORMAT(answer));
}

static void fill_change(struct text *row, const struct example *example)
{
    const struct record *record = &example->record;
    struct cursor rules = record->rules;

    wording_add_time(&row[0], record->time);
    log_file_add_title(&row[1], example->file);
    if (record->event == EVENT_ASK) {
        add_host_answer(&row[2], record->answer);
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
    text_add(&draft->section.remark, "Attempts in steps of ");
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
#define MADE_BY "Made by"
#define STOPPED_COLUMNS(what) \
    {{"Host", COLUMN_CODE}, {what}, {"Attempts", COLUMN_NUMBER}, {"Sent first", COLUMN_NUMBER}, \
     {"Rule", COLUMN_CODE}, {MADE_BY}}
#define REQUEST_COLUMNS \
    {{"Request", COLUMN_CODE}, {"Times", COLUMN_NUMBER}, {"Total", COLUMN_NUMBER}, {"Largest", COLUMN_NUMBER}, \
     {"Body fields", COLUMN_CODE}, {"Headers", COLUMN_CODE}, {"Run"}, {"First seen", COLUMN_TIME}}
#define REQUEST_INTRO \
    "None of this left the machine. The sizes are those of the requests' bodies. The log keeps the names of " \
    "their fields and headers, and not the values."

/* What matters most comes first. Each has its own limit of rows, so that none can push another off the page. */
static const struct outline {
    const char *title;
    void (*fill)(struct draft *draft);
    const char *intro;
    struct column columns[COLUMN_LIMIT];
    const char *if_empty; /* NULL to leave an empty section out */
    enum picture picture;
    enum host_kind hosts; /* for fill_hosts() */
} outlines[] = {
    {"Checks", fill_checks, NULL, {{"Result", COLUMN_STATE}, {"Part", COLUMN_GROUP}, {"Check"}, {"Detail"}}},
    {"Stopped attempts to reach DeepSeek", fill_hosts,
     "DeepSeek's hosts are always trapped: the proxy answers in their place, and notes what was meant for them.",
     STOPPED_COLUMNS("What was stopped"), .hosts = HOSTS_DEEPSEEK},
    {"What was meant for DeepSeek", fill_deepseek_requests, REQUEST_INTRO, REQUEST_COLUMNS},
    {"Stopped by the user's own traps", fill_hosts,
     "The user chose to trap these hosts: the proxy answers in their place. They are not on the list of DeepSeek's.",
     STOPPED_COLUMNS("What was stopped"), .hosts = HOSTS_OWN_TRAPS},
    {"What was meant for those hosts", fill_trapped, REQUEST_INTRO, REQUEST_COLUMNS},
    {"Refused attempts", fill_hosts,
     "The proxy or the sandbox stopped each of these. The allowlist is the user's list of hosts that may be reached.",
     STOPPED_COLUMNS("Why"), .hosts = HOSTS_REFUSED},
    {"Where traffic went", fill_hosts,
     "The user allowed these hosts. A connection has failed if its host could not be reached, or answered with an "
     "error. The proxy reads requests only for some hosts, such as those of models.",
     {{"Host", COLUMN_CODE}, {"Connections", COLUMN_NUMBER}, {"Failed", COLUMN_NUMBER},
      {"Requests read", COLUMN_NUMBER}, {"Sent", COLUMN_NUMBER}, {"Received", COLUMN_NUMBER}, {"Rule", COLUMN_CODE},
      {MADE_BY}},
     "No host was contacted.", PICTURE_HOSTS, HOSTS_ALLOWED},
    {"Models asked for", fill_models, "The AI models that requests named, where the proxy could read them.",
     {{"Model", COLUMN_CODE}, {"Result", COLUMN_STATE}, {"Fallbacks", COLUMN_CODE}, {"Host", COLUMN_CODE},
      {"Requests", COLUMN_NUMBER}},
     "No request that the proxy could read named a model."},
    {"Tokens used", fill_tokens,
     "Hosts charge for a model by the token, which is a piece of a word. These are the counts that each host reported."
     " Where a host left some out, our estimate stands apart.",
     {{"Model", COLUMN_CODE}, {"Host", COLUMN_CODE}, {"Calls", COLUMN_NUMBER}, {"Input", COLUMN_NUMBER},
      {"Of that, cached", COLUMN_NUMBER}, {"Output", COLUMN_NUMBER}, {"Calls with no count", COLUMN_NUMBER},
      {"Estimated, not reported", COLUMN_NUMBER}}},
    {"Limits hit", fill_limits_hit, "A run may use only so much memory, disk, time and the like.",
     {{"Limit, and what was done", COLUMN_CODE}, {"Times", COLUMN_NUMBER}}},
    {"Secrets withheld", fill_secrets, "The proxy kept these passwords and keys of the project from the host.",
     {{"Names", COLUMN_CODE}, {"Host", COLUMN_CODE}, {"How"}, {"Requests", COLUMN_NUMBER}}},
    {"Names looked up", fill_hosts,
     "A program asked for the address of each name. The question was answered on this machine, and went no further.",
     {{"Name", COLUMN_CODE}, {"Lookups", COLUMN_NUMBER}, {MADE_BY}}, .hosts = HOSTS_LOOKED_UP},
    {"Permissions asked for", fill_permissions, "The agent needed the user's consent for each of these.",
     {{"First asked", COLUMN_TIME}, {"Run"}, {"Answer"}, {"Action"}, {"Subject", COLUMN_CODE},
      {"Times", COLUMN_NUMBER}}},
    {"Rule changes", fill_changes, "The log holds only a hash of the rules, which is a number that changes with them.",
     {{"Time", COLUMN_TIME}, {"Run"}, {"Change"}, {"Detail", COLUMN_CODE}}, "The rules did not change."},
    {"Timeline", fill_timeline, .picture = PICTURE_TIMELINE},
    {"Runs", fill_runs,
     "A log is sealed if it was signed when its run ended, and has not changed since. "
     "Runs with the same number under Rules had the same rules.",
     {{"Log", COLUMN_STATE}, {"Run"}, {"Started", COLUMN_TIME}, {"Model", COLUMN_CODE}, {"Rules", COLUMN_CODE},
      {"File", COLUMN_CODE}, {"Records", COLUMN_NUMBER}}},
    {"About this report", fill_facts,
     "The public key is given by its fingerprint, a number that identifies the key that signed the logs.",
     {{"Item"}, {"Value", COLUMN_CODE}}},
};
/* clang-format on */

/* A column that several tables have is explained above the first. */
static const char *const shared_columns[][2] = {
    {MADE_BY,
     "Under " MADE_BY ", dsh is the coding agent itself, and a command is any other program in the sandbox."},
    {"Rule", "A rule is the line of the user's settings that decided."},
    {"Run", "A run is one start of the sandbox."},
};

static void write_intro(struct section *section, const char *intro, bool *is_explained)
{
    text_add(&section->intro, intro);
    for (size_t term = 0; term < COUNT_OF(shared_columns); term++) {
        for (size_t i = 0; !is_explained[term] && i < section->column_count; i++) {
            is_explained[term] = strcmp(section->columns[i].name, shared_columns[term][0]) == 0;
            if (is_explained[term])
                text_printf(&section->intro, " %s", shared_columns[term][1]);
        }
    }
}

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
    bool is_explained[COUNT_OF(shared_columns)] = {0};

    for (const struct outline *outline = outlines; outline < outlines + COUNT_OF(outlines); outline++) {
        struct draft draft = {
            report, {outline->title, outline->picture}, outline->hosts, .row_limit = row_limit};
        struct section *section = &draft.section;

        memcpy(section->columns, outline->columns, sizeof section->columns);
        while (section->column_count < COLUMN_LIMIT && section->columns[section->column_count].name)
            section->column_count++;
        outline->fill(&draft);
        if (draft.rows) {
            drop_empty_columns(section);
            write_intro(section, outline->intro, is_explained);
        } else {
            text_add(&section->remark, outline->if_empty);
        }
        if (draft.left_out) {
            text_add(&section->remark, section->remark.size ? " Not shown here: " : "Not shown here: ");
            wording_add_number(&section->remark, draft.left_out);
            text_add(&section->remark, " more.");
        }
        if (draft.rows || section->remark.size)
            write(out, report, section);
        strings_free(&section->cells);
        text_free(&section->intro);
        text_free(&section->remark);
    }
}
