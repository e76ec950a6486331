#include "lib/log/summary.h"

#include "lib/base/memory.h"
#include "lib/log/wording.h"

enum { SHOWN_ROWS = 5 };

void summary_add_line(struct text *text, const char *label, struct text *content)
{
    text_printf(text, "  %-8s ", label);
    text_add_printable(text, text_cursor(content));
    text_add(text, "\n");
    text_free(content);
}

static void add_row(struct text *line, const struct tally_row *row)
{
    struct refused_attempt attempt = tally_row_attempt(row);
    struct text notes = {0};

    if (row->attempts > 1) {
        wording_add_number(&notes, row->attempts);
        text_add(&notes, " times");
    }
    if (row->outcome == OUTCOME_DIRECT || attempt.reason == REASON_HTTP2
        || attempt.reason == REASON_LOG_FAILED) {
        text_printf(&notes, "%s%s", notes.size ? ", " : "", attempt.is_direct ? "refused: " : "");
        remedy_add_cause(&notes, &attempt);
    } else if (row->outcome == OUTCOME_REFUSED && row->reason[0] && attempt.reason != REASON_UNLISTED) {
        text_printf(&notes, "%s%s", notes.size ? ", " : "", row->reason);
    }
    if (row->outcome == OUTCOME_TRAPPED && !row->port && row->host[0])
        text_printf(&notes, "%sonly looked up", notes.size ? ", " : "");
    if (row->failures) {
        text_add(&notes, notes.size ? ", " : "");
        if (row->attempts > 1)
            wording_add_number(&notes, row->failures);
        text_add(&notes, row->attempts > 1 ? " failed" : "failed");
    }
    if (row->cut) {
        text_add(&notes, notes.size ? ", after " : "after ");
        wording_add_size(&notes, row->sent_first);
        text_add(&notes, " had been sent");
    }
    text_add(line, line->size ? ", " : "");
    wording_add_host(line, row);
    if (notes.size)
        text_printf(line, " (%s)", text_string(&notes));
    text_free(&notes);
}

static void add_hosts(struct text *text, const struct tally *tally, enum outcome outcome)
{
    struct text line = {0};
    size_t count = 0;

    for (size_t i = 0; i < tally->row_count; i++)
        if (tally->rows[i]->outcome == outcome && tally->rows[i]->attempts && count++ < SHOWN_ROWS)
            add_row(&line, tally->rows[i]);
    if (count > SHOWN_ROWS)
        text_printf(&line, ", and %zu more", count - SHOWN_ROWS);
    if (count)
        summary_add_line(text, outcome_name(outcome), &line);
}

/* summary_add_line() leaves `line` empty for the next. */
static void add_notes(struct text *text, const struct tally *tally)
{
    struct text line = {0};

    if (tally->may_reach_deepseek) {
        wording_add_deepseek_doubt(&line, tally);
        summary_add_line(text, "warning", &line);
    }
    if (tally->secrets.count) {
        wording_add_list(&line, &tally->secrets);
        summary_add_line(text, "withheld", &line);
    }
    if (tally->permissions.granted || tally->permissions.refused) {
        wording_add_count(&line, tally->permissions.granted, "permission");
        text_add(&line, " granted, ");
        wording_add_number(&line, tally->permissions.refused);
        text_add(&line, " refused");
        summary_add_line(text, "asked", &line);
    }
    for (size_t i = 0; i < tally->spending.hit_count; i++) {
        limit_hit_add(&line, &tally->spending.hits[i]);
        summary_add_line(text, "limit", &line);
    }
}

/* The box chose these names, so a command for several at once would invite allowing one unread. */
static void add_rule(struct text *text, const struct tally *tally)
{
    struct suggestion_scope scope = tally_scope(tally);
    struct text line = {0}, command = {0};
    bool has_several = false, may_need_private = false;

    for (size_t i = 0; i < tally->row_count && !has_several; i++) {
        struct refused_attempt attempt = tally_row_attempt(tally->rows[i]);

        text_resize(&command, 0);
        if (remedy_add(&command, &attempt, &scope) != REMEDY_RULE)
            continue;
        if (!line.size) {
            text_add(&line, text_string(&command));
            may_need_private = remedy_may_need_private(&attempt);
        }
        has_several = !cursors_equal(text_cursor(&line), text_cursor(&command));
    }
    if (has_several) {
        text_add(&line, "   # or go through them all: ");
        suggestion_add(&line, &scope, "review", NULL, NULL);
    } else if (may_need_private) {
        text_add(&line, "   # add --private if it is on your own network");
    }
    if (line.size)
        summary_add_line(text, "to allow", &line);
    text_free(&command);
}

/* For the busiest host of each reason. */
static void add_other_remedies(struct text *text, const struct tally *tally)
{
    struct suggestion_scope scope = tally_scope(tally);
    struct strings reasons = {0};

    for (size_t i = 0; i < tally->row_count; i++) {
        const struct tally_row *row = tally->rows[i];
        struct refused_attempt attempt = tally_row_attempt(row);
        struct text cure = {0}, line = {0};
        const char *reason = remedy_is_for_listening(&attempt) ? attempt.protocol : row->reason;
        enum remedy remedy =
            strings_contain(&reasons, reason) ? REMEDY_NONE : remedy_add(&cure, &attempt, &scope);

        if (remedy == REMEDY_ADVICE && !remedy_is_for_listening(&attempt)) {
            wording_add_host(&line, row);
            text_add(&line, ": ");
        }
        if (remedy == REMEDY_ADVICE || remedy == REMEDY_COMMAND) {
            text_add(&line, text_string(&cure));
            summary_add_line(text, "to fix", &line);
            strings_add(&reasons, reason);
        }
        text_free(&cure);
    }
    strings_free(&reasons);
}

void summary_add_tally(struct text *text, const struct tally *tally, const char *shown_path)
{
    static const enum outcome shown[] = {OUTCOME_ALLOWED, OUTCOME_REFUSED, OUTCOME_TRAPPED, OUTCOME_DIRECT};
    const struct tally_total *totals = tally->totals;
    struct text line = {0};

    text_add(text, totals[OUTCOME_ALLOWED].unnamed ? "at least " : "");
    wording_add_count(text, totals[OUTCOME_ALLOWED].hosts, "host");
    text_add(text, " allowed, ");
    text_add(text, totals[OUTCOME_REFUSED].unnamed || totals[OUTCOME_DIRECT].unnamed ? "at least " : "");
    wording_add_number(text, totals[OUTCOME_REFUSED].hosts + totals[OUTCOME_DIRECT].hosts);
    text_add(text, totals[OUTCOME_TRAPPED].unnamed ? " refused, at least " : " refused, ");
    wording_add_number(text, totals[OUTCOME_TRAPPED].hosts);
    text_add(text, " trapped\n");
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        add_hosts(text, tally, shown[i]);
    add_notes(text, tally);
    add_rule(text, tally);
    add_other_remedies(text, tally);
    text_add(&line, shown_path);
    text_add(&line, tally->is_sealed ? "" : " (not sealed)");
    if (tally->lost) {
        text_add(&line, " (it lacks ");
        wording_add_count(&line, tally->lost, "record");
        text_add(&line, " that could not be written)");
    }
    summary_add_line(text, "log", &line);
}

bool summary_add(struct text *text, const char *path, const char *unwritten, const char *shown_path,
                 struct error *error)
{
    struct tally tally = {0};

    tally_set_unwritten(&tally, cursor_of(unwritten));

    bool done = tally_read(&tally, path, error);
    if (done)
        summary_add_tally(text, &tally, shown_path ? shown_path : path);
    tally_free(&tally);
    return done;
}
