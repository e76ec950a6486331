#include "lib/log/tally.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/log/reader.h"
#include "lib/policy/load.h"

/* More connections than a proxy can hold open at once, so only a log without `close` records gets there. */
enum { OPEN_LIMIT = 1 << 17 };
/* More than a log's quota lets a run name. Past it, a lookup and its connection may count as two. */
enum { LOOKED_UP_LIMIT = 1 << 16 };
enum { NAMES_LIMIT = 20 };

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {"trapped", "refused", "direct", "allowed", "looked up"};

    return names[outcome];
}

static enum outcome outcome_of(enum record_event event, enum verdict verdict)
{
    if (event == EVENT_DNS || event == EVENT_DIRECT)
        return event == EVENT_DNS ? OUTCOME_LOOKED_UP : OUTCOME_DIRECT;
    return verdict == VERDICT_ALLOW ? OUTCOME_ALLOWED
        : verdict == VERDICT_TRAP   ? OUTCOME_TRAPPED
                                    : OUTCOME_REFUSED;
}

static struct cursor make_key(struct tally *tally, const uint32_t numbers[4], struct cursor first,
                              struct cursor second)
{
    text_resize(&tally->key, 0);
    text_add_bytes(&tally->key, (struct cursor){(const char *)numbers, 4 * sizeof *numbers});
    text_add_bytes(&tally->key, first);
    text_add_bytes(&tally->key, second);
    return text_cursor(&tally->key);
}

static struct tally_row *add_row(struct tally *tally, struct cursor key, enum outcome outcome,
                                 struct cursor reason, const struct record *record)
{
    struct tally_row *row = allocate(sizeof *row);

    *row = (struct tally_row){outcome,
                              cursor_copy(record->host),
                              record->port,
                              cursor_copy(reason),
                              cursor_copy(record->rule),
                              cursor_copy(record->detail),
                              cursor_copy(record->protocol)};
    row->is_deepseek = outcome == OUTCOME_TRAPPED && reason_named(row->reason) == REASON_DEEPSEEK;
    tally->arrivals = grow_array(tally->arrivals, tally->by_key.count, sizeof(void *));
    tally->arrivals[tally->by_key.count] = row;
    table_put(&tally->by_key, key, row);
    return row;
}

/* The box chooses no reason, so these rows are few. */
static struct tally_row *rest_row_for(struct tally *tally, enum outcome outcome, struct cursor reason)
{
    struct cursor key = make_key(tally, (uint32_t[]){outcome, UINT32_MAX, 0, 0}, reason, cursor_of(""));
    struct tally_row *row = table_get(&tally->by_key, key);

    row = row ? row : add_row(tally, key, outcome, reason, &(struct record){0});
    row->is_rest = true;
    return row;
}

static struct tally_row *row_for(struct tally *tally, enum outcome outcome, const struct record *record)
{
    bool has_reason = outcome != OUTCOME_ALLOWED && outcome != OUTCOME_LOOKED_UP;
    bool is_trapped = outcome == OUTCOME_TRAPPED;
    struct cursor reason = has_reason ? record->reason : cursor_of("");
    struct cursor key =
        make_key(tally, (uint32_t[]){outcome, record->port, reason.size, is_trapped && record->protocol.size},
                 reason, record->host);
    struct tally_row *row = table_get(&tally->by_key, key);

    if (row)
        return row;

    size_t *named =
        &tally->named_rows[is_trapped && cursor_equals(reason, reason_name(REASON_DEEPSEEK)) ? OUTCOMES
                                                                                             : outcome];
    if (*named == TALLY_ROW_LIMIT)
        return rest_row_for(tally, outcome, reason);
    ++*named;
    return add_row(tally, key, outcome, reason, record);
}

/* A negative count takes attempts back. */
static void count_attempts(struct tally *tally, struct tally_row *row, const struct record *record,
                           int64_t count)
{
    row->attempts += count;
    row->by_source[source_named(record->source)] += count;
    if (tally->on_count)
        tally->on_count(tally->owner, record, row, count);
}

/* The row of the trapped name that a lookup or a direct attempt is for, or NULL. Logs of earlier releases do
 * not say which names those are, so DeepSeek's are also told by the built-in list. */
static struct tally_row *trap_row_for(struct tally *tally, const struct record *record)
{
    struct record trapped = *record;

    if (!cursor_equals(record->reason, reason_name(REASON_DEEPSEEK))
        && !cursor_equals(record->reason, reason_name(REASON_TRAPPED)) && record->verdict != VERDICT_TRAP) {
        if (!tally->built_in)
            tally->built_in =
                policy_load(&(struct policy_source){.skips_network = true, .skips_hash = true}, NULL);

        struct decision decision = policy_decide_name(tally->built_in, record->host, record->port);
        if (decision.verdict != VERDICT_TRAP)
            return NULL;
        trapped.reason = cursor_of(reason_name(decision.reason));
        trapped.rule = cursor_of(decision.rule->text);
    }
    return row_for(tally, OUTCOME_TRAPPED, &trapped);
}

static struct cursor lookup_key(struct tally *tally, const struct record *record)
{
    return make_key(tally, (uint32_t[4]){source_named(record->source)}, record->host, cursor_of(""));
}

/* A program asks for a name twice or more, and then connects. All of that is one attempt. */
static void add_lookup(struct tally *tally, const struct record *record)
{
    struct tally_row *trap = trap_row_for(tally, record);

    count_attempts(tally, row_for(tally, OUTCOME_LOOKED_UP, record), record, 1);
    if (tally->looked_up.count >= LOOKED_UP_LIMIT)
        table_free(&tally->looked_up, NULL);
    if (trap && !table_put(&tally->looked_up, lookup_key(tally, record), trap))
        count_attempts(tally, trap, record, 1);
}

static void take_lookup_back(struct tally *tally, const struct record *record)
{
    struct tally_row *row = table_remove(&tally->looked_up, lookup_key(tally, record));

    if (row)
        count_attempts(tally, row, record, -1);
}

static void add_direct(struct tally *tally, const struct record *record)
{
    struct tally_row *trap = trap_row_for(tally, record);

    if (trap)
        take_lookup_back(tally, record);
    count_attempts(tally, trap ? trap : row_for(tally, OUTCOME_DIRECT, record), record, 1);
}

static void free_connection(void *value)
{
    struct tally_connection *connection = value;

    free(connection->host);
    free(connection);
}

static struct cursor id_of(const struct record *record)
{
    return (struct cursor){(const char *)&record->id, sizeof record->id};
}

/* From now on the connection counts on `row`, and no longer where it did. */
static void move(struct tally *tally, struct tally_connection *connection, struct tally_row *row,
                 const struct record *record)
{
    replace_string(&connection->host, row->is_rest ? cursor_copy(record->host) : NULL);
    if (connection->row == row)
        return;
    if (connection->row) {
        count_attempts(tally, connection->row, record, -1);
        connection->row->failures -= connection->has_failed;
    }
    count_attempts(tally, row, record, 1);
    connection->row = row;
    connection->has_failed = false;
    if (row->outcome == OUTCOME_ALLOWED)
        connection->allowed = row;
}

/* A refusal that came after bytes had been exchanged has a new id. If those were only the proxy's own
 * handshake, nothing was let through. One for another host's name came before a byte of its request left. */
static void add_continuation(struct tally *tally, struct tally_connection *connection, struct tally_row *row,
                             const struct record *record)
{
    const struct tally_connection *before = &tally->last_closed;

    if (!before->has_passed && !record->was_relayed) {
        connection->row = before->row;
        connection->has_failed = before->has_failed;
    } else if (before->sent && !record->asked.size && !record->alias.size) {
        row->cut++;
        row->sent_first += before->sent;
    }
    tally->last_closed = (struct tally_connection){0};
}

static void add_connect(struct tally *tally, const struct record *record)
{
    struct tally_row *row = row_for(tally, outcome_of(record->event, record->verdict), record);

    if (tally->by_id.count >= OPEN_LIMIT)
        table_free(&tally->by_id, free_connection);

    void **place = table_place(&tally->by_id, id_of(record));
    bool is_new = !*place;
    if (is_new)
        *place = allocate(sizeof(struct tally_connection));

    struct tally_connection *connection = *place;
    if (is_new && record->continues && record->continues == tally->last_closed.id)
        add_continuation(tally, connection, row, record);
    else if (is_new && row->outcome == OUTCOME_TRAPPED && record->via.size && !record->asked.size)
        take_lookup_back(tally, record);
    move(tally, connection, row, record);
    if (!record->host.size) /* no `close` follows */
        free_connection(table_remove(&tally->by_id, id_of(record)));
}

static void add_name(struct strings *names, struct cursor name)
{
    char *copy = cursor_copy(name);

    if (names->count < NAMES_LIMIT && !strings_contain(names, copy))
        strings_add(names, copy);
    free(copy);
}

/* A `detail` says that DeepSeek was excluded. */
static bool asks_remote_host_for_deepseek(const struct record *record)
{
    struct host host;

    return record->verdict == VERDICT_ALLOW && cursor_contains_any_case(record->model, "deepseek")
        && !record->detail.size && !(host_parse(record->host, &host, NULL) && host_is_loopback(&host));
}

static void note_contents(struct tally *tally, const struct record *record)
{
    struct strings secrets = {0};

    record_list(record->secrets, &secrets);
    for (size_t i = 0; i < secrets.count; i++)
        add_name(&tally->secrets, cursor_of(secrets.items[i]));
    strings_free(&secrets);
    if (record->may_reach_deepseek || (tally->is_early && asks_remote_host_for_deepseek(record))) {
        tally->may_reach_deepseek++;
        add_name(&tally->deepseek_hosts, record->host);
    }
}

static bool is_allowed(const struct tally_connection *connection)
{
    return connection && connection->allowed && connection->row == connection->allowed;
}

/* A connection stays allowed only if it let something through. */
static void add_request(struct tally *tally, const struct record *record)
{
    enum outcome outcome = outcome_of(record->event, record->verdict);
    struct tally_connection *connection = table_get(&tally->by_id, id_of(record));

    note_contents(tally, record);
    if (connection && connection->row->outcome == outcome
        && cursor_equals(record->host, connection->host ? connection->host : connection->row->host)) {
        connection->row->requests += !record->amends;
        connection->has_passed |= outcome == OUTCOME_ALLOWED;
        return;
    }

    struct tally_row *row = row_for(tally, outcome, record);
    row->requests++;
    if (outcome != OUTCOME_ALLOWED && is_allowed(connection) && !connection->has_passed)
        move(tally, connection, row, record);
    else
        count_attempts(tally, row, record, 1);
    if (connection && connection->has_passed && record->amends)
        connection->cut = row;
}

static void add_failure(struct tally_connection *connection)
{
    if (is_allowed(connection) && !connection->has_failed) {
        connection->has_failed = true;
        connection->row->failures++;
    }
}

static void add_close(struct tally *tally, const struct record *record)
{
    struct tally_connection *connection = table_remove(&tally->by_id, id_of(record));
    struct tally_row *row = connection ? connection->allowed : NULL;

    if (!row && (record->sent || record->received))
        row = connection ? connection->row : row_for(tally, OUTCOME_ALLOWED, record);
    if (row) {
        row->sent += record->sent;
        row->received += record->received;
    }
    if (!connection)
        return;
    if (record->failure.size)
        add_failure(connection);
    if (connection->cut && record->sent) {
        connection->cut->cut++;
        connection->cut->sent_first += record->sent;
    }
    tally->last_closed = *connection;
    tally->last_closed.id = record->id;
    tally->last_closed.sent = record->sent;
    tally->last_closed.host = NULL;
    free_connection(connection);
}

/* `sign` is -1 to take the record back. */
static void add_omitted(struct tally *tally, const struct record *record, int64_t sign)
{
    enum record_event of = record->omitted_event;
    int64_t count = sign * (int64_t)record->count;

    if (of == EVENT_ASK) {
        tally->permissions.refused += count;
        return;
    }

    struct tally_row *trap = of == EVENT_DNS || of == EVENT_DIRECT ? trap_row_for(tally, record) : NULL;
    if (trap)
        count_attempts(tally, trap, record, of == EVENT_DNS ? sign : count);
    if (!trap || of == EVENT_DNS)
        count_attempts(tally, row_for(tally, outcome_of(of, record->verdict), record), record, count);
    tally->omitted += count;
}

/* These are mostly on omitted connections, so they are a further attempt only where there is none. */
static void add_omitted_requests(struct tally *tally, const struct record *record)
{
    struct tally_row *row = row_for(tally, outcome_of(EVENT_REQUEST, record->verdict), record);

    row->requests += record->count;
    count_attempts(tally, row, record, !row->attempts);
    tally->omitted += record->count;
}

static void add_unwritten(struct tally *tally, int64_t sign)
{
    struct record record = {0};

    for (struct cursor rest = text_cursor(&tally->unwritten), line; cursor_take_item(&rest, '\n', &line);)
        if (record_parse(&record, line) && record.omitted_event != EVENT_REQUEST)
            add_omitted(tally, &record, sign);
    record_free(&record);
}

void tally_set_unwritten(struct tally *tally, struct cursor lines)
{
    add_unwritten(tally, -1);
    text_resize(&tally->unwritten, 0);
    text_add_bytes(&tally->unwritten, lines);
    add_unwritten(tally, 1);
}

static void replace(char **string, struct cursor value)
{
    free(*string);
    *string = value.size ? cursor_copy(value) : NULL;
}

static void add_start(struct tally *tally, const struct record *record)
{
    replace(&tally->project, record->project);
    replace(&tally->allowlist, record->allowlist);
    if (record->part > 1)
        return;
    table_free(&tally->looked_up, NULL);
    tally->is_early = !record->needs_manifest;
    tally->with_local_servers += record->local_servers;
    tally->last_closed = (struct tally_connection){0};
    table_free(&tally->by_id, free_connection);
}

void tally_add(struct tally *tally, const struct record *record)
{
    tally->records++;
    tally->lost += record->lost;
    tally->is_sealed = record->event == EVENT_STOP;
    switch (record->event) {
    case EVENT_CONNECT:
        add_connect(tally, record);
        break;
    case EVENT_REQUEST:
        add_request(tally, record);
        break;
    case EVENT_OMITTED:
        if (record->omitted_event == EVENT_REQUEST)
            add_omitted_requests(tally, record);
        else
            add_omitted(tally, record, 1);
        break;
    case EVENT_ASK:
        if (record_answer_grants(record->answer))
            tally->permissions.granted += record->action.size > 0;
        else
            tally->permissions.refused += record->action.size > 0;
        break;
    case EVENT_DNS:
        add_lookup(tally, record);
        break;
    case EVENT_DIRECT:
        add_direct(tally, record);
        break;
    case EVENT_FAILED:
        add_failure(table_get(&tally->by_id, id_of(record)));
        break;
    case EVENT_CLOSE:
        add_close(tally, record);
        break;
    case EVENT_START:
        add_start(tally, record);
        break;
    case EVENT_USAGE:
        spending_add_usage(&tally->spending, record);
        break;
    case EVENT_LIMIT:
        spending_add_hit(&tally->spending, record);
        break;
    case EVENT_UNWATCHED:
        tally->unwatched++;
        break;
    default:
        break;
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

    order = order ? order : larger_first(a->is_deepseek, b->is_deepseek);
    order = order ? order : larger_first(a->attempts, b->attempts);
    order = order ? order : strcmp(a->host, b->host);
    order = order ? order : a->port - b->port;
    return order ? order : strcmp(a->reason, b->reason);
}

static void add_to_figures(struct tally_figures *figures, const struct tally_row *row)
{
    if (row->outcome == OUTCOME_TRAPPED)
        *(row->is_deepseek ? &figures->deepseek : &figures->trapped) += row->attempts;
    else if (row->outcome != OUTCOME_LOOKED_UP)
        *(row->outcome == OUTCOME_ALLOWED ? &figures->allowed : &figures->refused) += row->attempts;
    figures->failed += row->failures;
    figures->cut += row->cut;
    figures->sent_first += row->sent_first;
    figures->sent += row->sent;
    figures->received += row->received;
}

void tally_finish(struct tally *tally)
{
    struct table hosts[OUTCOMES] = {0};

    free(tally->rows);
    memset(tally->totals, 0, sizeof tally->totals);
    tally->rows = (struct tally_row **)table_values(&tally->by_key);
    tally->row_count = 0;
    tally->figures = (struct tally_figures){0};
    for (size_t i = 0; i < tally->by_key.count; i++) {
        struct tally_row *row = tally->rows[i];
        struct tally_total *total = &tally->totals[row->outcome];

        if (!row->attempts && !row->requests && !row->sent && !row->received)
            continue;
        tally->rows[tally->row_count++] = row;
        add_to_figures(&tally->figures, row);
        total->unnamed += row->is_rest ? row->attempts : 0;
        total->hosts +=
            row->attempts && !row->is_rest && !table_put(&hosts[row->outcome], cursor_of(row->host), row);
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
    table_free(&tally->by_id, free_connection);
    table_free(&tally->looked_up, NULL);
    spending_free(&tally->spending);
    policy_free(tally->built_in);
    text_free(&tally->key);
    text_free(&tally->unwritten);
    strings_free(&tally->deepseek_hosts);
    strings_free(&tally->secrets);
    free(tally->project);
    free(tally->allowlist);
    free(tally->rows);
    free(tally->arrivals);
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

bool tally_row_lacked_rule(const struct tally_row *row)
{
    struct refused_attempt attempt = tally_row_attempt(row);
    struct text unused = {0};

    if (attempt.reason == REASON_DECLINED)
        attempt.reason = REASON_UNLISTED;

    enum remedy remedy = remedy_add(&unused, &attempt, &(struct suggestion_scope){0});
    text_free(&unused);
    return remedy == REMEDY_RULE;
}

struct suggestion_scope tally_scope(const struct tally *tally)
{
    return (struct suggestion_scope){tally->project, tally->allowlist};
}
