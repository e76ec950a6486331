#include "lib/log/tally.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/log/reader.h"

/* More connections than a proxy can hold open at once, so only a log without `close` records gets there. */
enum { OPEN_LIMIT = 1 << 17 };
enum { NAMES_LIMIT = 20 };

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {"trapped", "refused", "direct", "allowed", "looked up"};

    return names[outcome];
}

enum outcome outcome_of(enum event event, enum verdict verdict)
{
    if (event == EVENT_DNS || event == EVENT_DIRECT)
        return event == EVENT_DNS ? OUTCOME_LOOKED_UP : OUTCOME_DIRECT;
    return verdict == VERDICT_ALLOW ? OUTCOME_ALLOWED
        : verdict == VERDICT_TRAP   ? OUTCOME_TRAPPED
                                    : OUTCOME_REFUSED;
}

static struct tally_row *row_for(struct tally *tally, enum outcome outcome, const struct record *record)
{
    struct cursor reason = outcome == OUTCOME_ALLOWED ? cursor_of("") : record->reason;
    uint32_t numbers[] = {outcome, record->port, reason.size};

    text_resize(&tally->key, 0);
    text_add_bytes(&tally->key, (struct cursor){(char *)numbers, sizeof numbers});
    text_add_bytes(&tally->key, reason);
    text_add_bytes(&tally->key, record->host);

    struct tally_row *row = table_get(&tally->by_key, text_cursor(&tally->key));
    if (!row) {
        row = allocate(sizeof *row);
        *row = (struct tally_row){outcome,
                                  cursor_copy(record->host),
                                  record->port,
                                  cursor_copy(reason),
                                  cursor_copy(record->rule),
                                  cursor_copy(record->detail),
                                  cursor_copy(record->protocol)};
        table_put(&tally->by_key, text_cursor(&tally->key), row);
    }
    return row;
}

/* A negative count takes attempts back. */
static void count_attempts(struct tally_row *row, const struct record *record, int64_t count)
{
    row->attempts += count;
    row->by_source[source_named(record->source)] += count;
}

static struct cursor id_of(const struct record *record)
{
    return (struct cursor){(const char *)&record->id, sizeof record->id};
}

static struct tally_row *add_connect(struct tally *tally, const struct record *record)
{
    struct tally_row *row = row_for(tally, outcome_of(record->event, record->verdict), record);

    if (tally->by_id.count >= OPEN_LIMIT)
        table_free(&tally->by_id, NULL);

    struct tally_row *earlier = table_put(&tally->by_id, id_of(record), row);
    if (earlier)
        count_attempts(earlier, record, -1);
    count_attempts(row, record, 1);
    return earlier && earlier->outcome == row->outcome ? NULL : row;
}

static void add_name(struct strings *names, struct cursor name)
{
    char *copy = cursor_copy(name);

    if (names->count < NAMES_LIMIT && !strings_contain(names, copy))
        strings_add(names, copy);
    free(copy);
}

static struct tally_row *add_request(struct tally *tally, const struct record *record)
{
    enum outcome outcome = outcome_of(record->event, record->verdict);
    struct tally_row *row = table_get(&tally->by_id, id_of(record));
    struct strings secrets = {0};

    record_list(record->secrets, &secrets);
    for (size_t i = 0; i < secrets.count; i++)
        add_name(&tally->secrets, cursor_of(secrets.items[i]));
    strings_free(&secrets);
    if (record->may_reach_deepseek) {
        tally->may_reach_deepseek++;
        add_name(&tally->deepseek_hosts, record->host);
    }
    if (row && row->outcome == outcome && cursor_equals(record->host, row->host)) {
        row->requests += !record->amends;
        return NULL;
    }
    row = row_for(tally, outcome, record);
    row->requests++;
    count_attempts(row, record, 1);
    return row;
}

static void add_close(struct tally *tally, const struct record *record)
{
    struct tally_row *row = table_remove(&tally->by_id, id_of(record));

    if (!row && (record->sent || record->received))
        row = row_for(tally, OUTCOME_ALLOWED, record);
    if (row) {
        row->sent += record->sent;
        row->received += record->received;
        row->failures += record->failure.size && row->outcome == OUTCOME_ALLOWED;
    }
}

/* An omitted request is mostly on an omitted connection, so it is a further attempt only where there is none.
 */
static struct tally_row *add_omitted(struct tally *tally, const struct record *record)
{
    struct tally_row *row = row_for(tally, outcome_of(record->omitted_event, record->verdict), record);
    uint64_t attempts = record->count;

    if (record->omitted_event == EVENT_REQUEST) {
        row->requests += record->count;
        attempts = !row->attempts;
    }
    count_attempts(row, record, (int64_t)attempts);
    tally->omitted += record->count;
    return record->omitted_event == EVENT_REQUEST ? NULL : row;
}

static void replace(char **string, struct cursor value)
{
    free(*string);
    *string = value.size ? cursor_copy(value) : NULL;
}

const struct tally_row *tally_add(struct tally *tally, const struct record *record)
{
    struct tally_row *row;

    tally->records++;
    tally->lost += record->lost;
    tally->is_sealed = record->event == EVENT_STOP;
    switch (record->event) {
    case EVENT_CONNECT:
        return add_connect(tally, record);
    case EVENT_REQUEST:
        return add_request(tally, record);
    case EVENT_OMITTED:
        if (record->omitted_event != EVENT_ASK)
            return add_omitted(tally, record);
        tally->permissions.refused += record->count;
        return NULL;
    case EVENT_ASK:
        if (record_answer_grants(record->answer))
            tally->permissions.granted += record->action.size > 0;
        else
            tally->permissions.refused += record->action.size > 0;
        return NULL;
    case EVENT_DNS:
    case EVENT_DIRECT:
        row = row_for(tally, outcome_of(record->event, record->verdict), record);
        count_attempts(row, record, 1);
        return row;
    case EVENT_CLOSE:
        add_close(tally, record);
        return NULL;
    case EVENT_UNWATCHED:
        tally->unwatched++;
        return NULL;
    case EVENT_START:
        replace(&tally->project, record->project);
        replace(&tally->allowlist, record->allowlist);
        tally->with_local_servers += record->local_servers && record->part <= 1;
        if (record->part <= 1)
            table_free(&tally->by_id, NULL);
        return NULL;
    default:
        return NULL;
    }
}

static int larger_first(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int compare_rows(const void *left, const void *right)
{
    const struct tally_row *a = *(struct tally_row *const *)left, *b = *(struct tally_row *const *)right;
    int order = larger_first(b->outcome, a->outcome);

    order = order ? order : larger_first(a->attempts, b->attempts);
    order = order ? order : strcmp(a->host, b->host);
    order = order ? order : a->port - b->port;
    return order ? order : strcmp(a->reason, b->reason);
}

void tally_finish(struct tally *tally)
{
    struct table hosts[OUTCOMES] = {0};

    free(tally->rows);
    memset(tally->totals, 0, sizeof tally->totals);
    tally->rows = (struct tally_row **)table_values(&tally->by_key);
    tally->row_count = 0;
    for (size_t i = 0; i < tally->by_key.count; i++) {
        struct tally_row *row = tally->rows[i];
        struct tally_total *total = &tally->totals[row->outcome];

        if (!row->attempts && !row->requests && !row->sent && !row->received)
            continue;
        tally->rows[tally->row_count++] = row;
        total->hosts += !table_put(&hosts[row->outcome], cursor_of(row->host), row);
        total->attempts += row->attempts;
        total->sent += row->sent;
        total->received += row->received;
    }
    for (size_t i = 0; i < OUTCOMES; i++)
        table_free(&hosts[i], NULL);
    qsort(tally->rows, tally->row_count, sizeof(void *), compare_rows);
}

static void add_record(void *tally, const struct record *record)
{
    tally_add(tally, record);
}

bool tally_read(struct tally *tally, const char *path, struct error *error)
{
    bool done = reader_read(path, &(struct reader_hooks){add_record}, tally, error);

    tally_finish(tally);
    return done;
}

static void free_row(void *value)
{
    struct tally_row *row = value;

    free((char *)row->host);
    free((char *)row->reason);
    free((char *)row->rule);
    free((char *)row->detail);
    free((char *)row->protocol);
    free(row);
}

void tally_free(struct tally *tally)
{
    table_free(&tally->by_key, free_row);
    table_free(&tally->by_id, NULL);
    text_free(&tally->key);
    strings_free(&tally->deepseek_hosts);
    strings_free(&tally->secrets);
    free(tally->project);
    free(tally->allowlist);
    free(tally->rows);
    *tally = (struct tally){0};
}

struct refused_attempt tally_row_attempt(const struct tally_row *row)
{
    enum reason reason = reason_named(row->reason);

    if (row->outcome == OUTCOME_TRAPPED && reason != REASON_DEEPSEEK)
        reason = REASON_TRAPPED;
    return (struct refused_attempt){
        row->host, row->port, reason, row->rule, row->detail, row->outcome == OUTCOME_DIRECT, row->protocol};
}

struct suggestion_scope tally_scope(const struct tally *tally)
{
    return (struct suggestion_scope){tally->project, tally->allowlist};
}
