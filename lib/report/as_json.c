/* A report for programs. docs/reports.md lists its members. */
#include "lib/base/json.h"
#include "lib/report/report.h"

enum { FORMAT_VERSION = 1 };

/* The log's own words. */
static const char *const outcome_keys[OUTCOMES] = {"trap", "deny", "direct", "allow", "dns"};

/* cJSON would pass broken UTF-8 on. */
static cJSON *safe_string(struct cursor bytes)
{
    struct text json = {0};

    text_add_json(&json, bytes);

    cJSON *string = cJSON_CreateRaw(text_string(&json));
    text_free(&json);
    return string;
}

static void put_bytes(cJSON *object, const char *name, struct cursor bytes)
{
    cJSON_AddItemToObject(object, name, safe_string(bytes));
}

static void put_string(cJSON *object, const char *name, const char *string)
{
    put_bytes(object, name, cursor_of(string));
}

static void put_number(cJSON *object, const char *name, uint64_t number)
{
    cJSON_AddNumberToObject(object, name, (double)number);
}

static void put_strings(cJSON *object, const char *name, const struct strings *strings)
{
    cJSON *array = cJSON_AddArrayToObject(object, name);

    for (size_t i = 0; i < strings->count; i++)
        cJSON_AddItemToArray(array, safe_string(cursor_of(strings->items[i])));
}

static void put_names(cJSON *object, const char *name, struct cursor list)
{
    struct strings names = {0};

    record_list(list, &names);
    put_strings(object, name, &names);
    strings_free(&names);
}

static cJSON *new_item(cJSON *array)
{
    cJSON *item = cJSON_CreateObject();

    cJSON_AddItemToArray(array, item);
    return item;
}

static void put_checks(cJSON *array, const struct checks *checks)
{
    for (size_t i = 0; i < checks->count; i++) {
        cJSON *item = new_item(array);

        put_string(item, "group", checks->items[i].group);
        put_string(item, "name", checks->items[i].name);
        put_string(item, "result", check_result_name(checks->items[i].result));
        put_string(item, "detail", checks->items[i].detail);
    }
}

static void put_totals(cJSON *object, const struct tally *tally)
{
    for (size_t outcome = 0; outcome < OUTCOMES; outcome++) {
        cJSON *total = cJSON_AddObjectToObject(object, outcome_keys[outcome]);

        put_number(total, "hosts", tally->totals[outcome].hosts);
        put_number(total, "attempts", tally->totals[outcome].attempts);
        put_number(total, "unnamed", tally->totals[outcome].unnamed);
        put_number(total, "sent", tally->totals[outcome].sent);
        put_number(total, "received", tally->totals[outcome].received);
    }
    put_number(object, "deepseek", tally->figures.deepseek);
    put_number(object, "failed", tally->figures.failed);
    put_number(object, "cut", tally->figures.cut);
    put_number(object, "sent_first", tally->figures.sent_first);
    put_number(object, "granted_permissions", tally->permissions.granted);
    put_number(object, "refused_permissions", tally->permissions.refused);
    put_number(object, "may_reach_deepseek", tally->may_reach_deepseek);
    put_number(object, "records", tally->records);
    put_number(object, "omitted", tally->omitted);
    put_number(object, "lost", tally->lost);
}

static void put_hosts(cJSON *array, const struct tally *tally)
{
    for (size_t i = 0; i < tally->row_count; i++) {
        const struct tally_row *row = tally->rows[i];
        cJSON *item = new_item(array);

        put_string(item, "host", row->host);
        put_number(item, "port", row->port);
        put_string(item, "verdict", outcome_keys[row->outcome]);
        put_string(item, "reason", row->reason);
        put_string(item, "rule", row->rule);
        put_number(item, "attempts", row->attempts);
        put_number(item, "from_dsh", row->by_source[SOURCE_DSH]);
        put_number(item, "from_commands", row->by_source[SOURCE_COMMAND]);
        put_number(item, "failures", row->failures);
        put_number(item, "cut", row->cut);
        put_number(item, "sent_first", row->sent_first);
        put_number(item, "requests", row->requests);
        put_number(item, "sent", row->sent);
        put_number(item, "received", row->received);
    }
}

static void put_model(cJSON *item, const struct example *example)
{
    const struct record *record = &example->record;

    put_bytes(item, "model", record->model);
    put_names(item, "models", record->models);
    put_bytes(item, "verdict", record->verdict_name);
}

static void put_secrets(cJSON *item, const struct example *example)
{
    const struct record *record = &example->record;

    put_names(item, "names", record->secrets);
    put_bytes(item, "verdict", record->verdict_name);
}

static void put_trapped(cJSON *item, const struct example *example)
{
    const struct record *record = &example->record;

    put_bytes(item, "method", record->method);
    put_bytes(item, "path", record->path);
    put_bytes(item, "reason", record->reason);
    put_strings(item, "headers", &example->headers);
    put_strings(item, "fields", &example->fields);
    put_number(item, "total_bytes", example->total_bytes);
    put_number(item, "largest_bytes", example->largest_bytes);
    put_number(item, "body_bytes", record->body_bytes);
    put_bytes(item, "body_sha256", record->body_sha256);
}

static void put_change(cJSON *item, const struct example *example)
{
    const struct record *record = &example->record;

    put_bytes(item, "event", record->event_name);
    put_bytes(item, "rules", record->rules);
    put_bytes(item, "failure", record->failure);
    put_bytes(item, "answer", record->answer);
}

static void put_permission(cJSON *item, const struct example *example)
{
    const struct record *record = &example->record;

    put_bytes(item, "action", record->action);
    put_bytes(item, "subject", record->subject);
    put_bytes(item, "answer", record->answer);
}

/* A second call with the same name adds to the first. */
static void put_examples(cJSON *root, const char *name, const struct examples *examples,
                         void (*put)(cJSON *item, const struct example *example))
{
    cJSON *array = cJSON_GetObjectItem(root, name), *left_out = cJSON_GetObjectItem(root, "left_out");
    uint64_t earlier = json_count(left_out, name);

    array = array ? array : cJSON_AddArrayToObject(root, name);
    for (size_t i = 0; i < examples->count; i++) {
        const struct example *example = examples->items[i];
        cJSON *item = new_item(array);

        put_bytes(item, "time", example->record.time);
        put_number(item, "run", example->file->start.run);
        put_bytes(item, "host", example->record.host);
        put_number(item, "port", example->record.port);
        put(item, example);
        put_number(item, "count", example->count);
    }
    cJSON_DeleteItemFromObject(left_out, name);
    put_number(left_out, name, earlier + examples->left_out);
}

static void put_timeline(cJSON *object, const struct timeline *timeline)
{
    char time[RECORD_TIME_SIZE];

    put_number(object, "step_seconds", timeline->step);

    cJSON *steps = cJSON_AddArrayToObject(object, "steps");
    for (size_t step = 0; step < timeline->count; step++) {
        cJSON *item = new_item(steps);

        put_string(item, "time", timeline_time(timeline, step, time));
        for (size_t outcome = 0; outcome < OUTCOMES; outcome++)
            put_number(item, outcome_keys[outcome], timeline->attempts[step][outcome]);
    }
}

static void put_logs(cJSON *array, const struct series *series)
{
    for (size_t i = 0; i < series->count; i++) {
        const struct log_file *file = series->files[i];
        cJSON *item = new_item(array);

        put_string(item, "file", file->name);
        put_string(item, "label", file->label);
        put_bytes(item, "project", file->start.project);
        put_number(item, "run", file->start.run);
        put_number(item, "part", file->start.part);
        put_bytes(item, "started", file->start.time);
        put_string(item, "ended", file->last_time);
        put_bytes(item, "workspace", file->start.workspace);
        put_bytes(item, "model", file->start.model);
        put_bytes(item, "rules", file->start.rules);
        put_string(item, "integrity", integrity_name(file->verification.integrity));
        put_string(item, "finding", file->verification.finding.text);
        put_number(item, "records", file->verification.records);
        put_number(item, "first_bad", file->verification.first_bad);
        put_string(item, "last_hash", file->verification.last_hash);
    }
}

static void put_spending(cJSON *root, const struct spending *spending)
{
    struct text models = {0}, hits = {0};

    spending_add_models_json(spending, &models);
    spending_add_hits_json(spending, &hits);
    cJSON_AddRawToObject(root, "tokens", text_string(&models));
    cJSON_AddRawToObject(root, "limits_hit", text_string(&hits));
    text_free(&models);
    text_free(&hits);
}

void report_add_json(struct text *out, const struct report *report)
{
    cJSON *root = cJSON_CreateObject();

    put_string(root, "verdict", report_verdict_name(report->verdict));
    cJSON_AddBoolToObject(root, "verified", series_integrity(&report->series) == INTEGRITY_SEALED);
    put_bytes(root, "headline", text_cursor(&report->headline));
    put_strings(root, "warnings", &report->warnings);
    put_strings(root, "notes", &report->notes);
    put_number(root, "version", FORMAT_VERSION);
    put_string(root, "title", report->title);

    cJSON *facts = cJSON_AddObjectToObject(root, "facts");
    for (size_t i = 0; i < report->fact_names.count; i++)
        put_string(facts, report->fact_names.items[i], report->fact_values.items[i]);
    put_checks(cJSON_AddArrayToObject(root, "checks"), &report->checks);
    put_totals(cJSON_AddObjectToObject(root, "totals"), &report->tally);
    put_hosts(cJSON_AddArrayToObject(root, "hosts"), &report->tally);
    cJSON_AddObjectToObject(root, "left_out");
    put_examples(root, "models", &report->details.models, put_model);
    put_spending(root, &report->tally.spending);
    put_examples(root, "secrets", &report->details.secrets, put_secrets);
    put_examples(root, "trapped_requests", &report->details.deepseek, put_trapped);
    put_examples(root, "trapped_requests", &report->details.trapped, put_trapped);
    put_examples(root, "rule_changes", &report->details.changes, put_change);
    put_examples(root, "granted_permissions", &report->details.granted, put_permission);
    put_examples(root, "refused_permissions", &report->details.refused, put_permission);
    put_timeline(cJSON_AddObjectToObject(root, "timeline"), &report->details.timeline);
    put_logs(cJSON_AddArrayToObject(root, "logs"), &report->series);
    put_strings(root, "gaps", &report->series.gaps);
    put_strings(root, "does_not_prove", &report->limits);

    char *json = cJSON_Print(root);
    text_add(out, json);
    text_add(out, "\n");
    cJSON_free(json);
    cJSON_Delete(root);
}
