#include "lib/log/summary.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/log/wording.h"

enum { SHOWN_ROWS = 5 };

static void add_line(struct text *text, const char *label, struct text *content)
{
    text_printf(text, "  %-8s ", label);
    text_add_printable(text, text_cursor(content));
    text_add(text, "\n");
    text_free(content);
}

static void add_row(struct text *line, const struct tally_row *row)
{
    struct text notes = {0};

    if (row->attempts > 1) {
        wording_add_number(&notes, row->attempts);
        text_add(&notes, " times");
    }
    if (row->outcome == OUTCOME_REFUSED && row->reason[0] && reason_named(row->reason) != REASON_UNLISTED)
        text_printf(&notes, "%s%s", notes.size ? ", " : "", row->reason);
    if (row->failures)
        text_printf(&notes, "%s%s", notes.size ? ", " : "",
                    row->failures < row->attempts ? "some failed" : "not reached");
    text_add(line, line->size ? ", " : "");
    wording_add_target(line, cursor_of(row->host), row->port);
    if (notes.size)
        text_printf(line, " (%s)", text_string(&notes));
    text_free(&notes);
}

static void add_hosts(struct text *text, const struct tally *tally, enum outcome outcome)
{
    struct text line = {0};
    size_t count = 0;

    for (size_t i = 0; i < tally->row_count; i++)
        if (tally->rows[i]->outcome == outcome && count++ < SHOWN_ROWS)
            add_row(&line, tally->rows[i]);
    if (count > SHOWN_ROWS)
        text_printf(&line, ", and %zu more", count - SHOWN_ROWS);
    if (count)
        add_line(text, outcome_name(outcome), &line);
}

static void add_permissions(struct text *text, const struct tally *tally)
{
    struct text line = {0};

    if (!tally->permissions.granted && !tally->permissions.refused)
        return;
    wording_add_count(&line, tally->permissions.granted, "permission");
    text_add(&line, " granted, ");
    wording_add_number(&line, tally->permissions.refused);
    text_add(&line, " refused");
    add_line(text, "asked", &line);
}

static void add_deepseek_doubt(struct text *text, const struct tally *tally)
{
    struct text line = {0};

    if (!tally->may_reach_deepseek)
        return;
    wording_add_deepseek_doubt(&line, tally);
    add_line(text, "warning", &line);
}

static void add_secrets(struct text *text, const struct tally *tally)
{
    struct text line = {0};

    if (!tally->secrets.count)
        return;
    wording_add_list(&line, &tally->secrets);
    add_line(text, "withheld", &line);
}

/* The box chose these names, so a command for several at once would invite allowing one unread. */
static void add_advice(struct text *text, const struct tally *tally, const char *project)
{
    struct text line = {0}, rule = {0}, first = {0};
    bool has_several = false;

    for (size_t i = 0; i < tally->row_count && !has_several; i++) {
        text_resize(&rule, 0);
        if (tally_row_rule(tally->rows[i], first.size ? &rule : &first) && rule.size)
            has_several = !cursor_equals(text_cursor(&first), text_string(&rule));
    }
    if (first.size) {
        text_printf(&line, "dsh-airlock allow %s%s%s", project ? "--project " : "", project ? project : "",
                    project ? " " : "");
        if (cursor_contains(text_cursor(&first), "["))
            text_add_shell_word(&line, text_cursor(&first));
        else
            text_add(&line, text_string(&first));
        text_add(&line, has_several ? "   # or go through them all: dsh-airlock review" : "");
        if (has_several && project)
            text_printf(&line, " --project %s", project);
        add_line(text, "to allow", &line);
    }
    text_free(&rule);
    text_free(&first);
}

void summary_add_tally(struct text *text, const struct tally *tally, const char *shown_path,
                       const char *project)
{
    static const enum outcome shown[] = {OUTCOME_ALLOWED, OUTCOME_REFUSED, OUTCOME_TRAPPED, OUTCOME_DIRECT};
    struct text line = {0};

    wording_add_count(text, tally->totals[OUTCOME_ALLOWED].hosts, "host");
    text_add(text, " allowed, ");
    wording_add_number(text, tally->totals[OUTCOME_REFUSED].hosts + tally->totals[OUTCOME_DIRECT].hosts);
    text_add(text, " refused, ");
    wording_add_number(text, tally->totals[OUTCOME_TRAPPED].hosts);
    text_add(text, " trapped\n");
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        add_hosts(text, tally, shown[i]);
    add_deepseek_doubt(text, tally);
    add_secrets(text, tally);
    add_permissions(text, tally);
    add_advice(text, tally, project);
    text_add(&line, shown_path);
    text_add(&line, tally->is_sealed ? "" : " (not sealed)");
    if (tally->lost) {
        text_add(&line, " (it lacks ");
        wording_add_count(&line, tally->lost, "record");
        text_add(&line, " that could not be written)");
    }
    add_line(text, "log", &line);
}

bool summary_add(struct text *text, const char *path, const char *shown_path, const char *project,
                 struct error *error)
{
    struct tally tally = {0};
    bool done = tally_read(&tally, path, error);

    if (done)
        summary_add_tally(text, &tally, shown_path ? shown_path : path, project);
    tally_free(&tally);
    return done;
}
