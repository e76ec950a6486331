#include "launcher/checks/proof/transcript.h"

enum { CLAIM_WIDTH = 48, DETAIL_COLUMN = CLAIM_WIDTH + 10, HOSTS_COLUMN = 11, LINE_WIDTH = 120 };

/* Goes on from `indent`, and breaks lines between words. */
static void print_wrapped(FILE *out, struct cursor words, int indent)
{
    struct text shown = {0};
    struct cursor word;
    size_t column = 0;

    text_add_printable(&shown, words);
    for (struct cursor rest = text_cursor(&shown); cursor_take_item(&rest, ' ', &word);
         column += word.size + 1) {
        if (column && indent + column + word.size > LINE_WIDTH) {
            fprintf(out, "\n%*s", indent, "");
            column = 0;
        }
        fprintf(out, "%s%.*s", column ? " " : "", CURSOR_FORMAT(word));
    }
    fputc('\n', out);
    text_free(&shown);
}

void transcript_print_checks(FILE *out, const struct checks *checks, size_t first)
{
    fprintf(out, "%s\n", checks->items[first].group);
    for (size_t i = first; i < checks->count; i++) {
        const struct check *check = &checks->items[i];
        bool has_failed = check->result == CHECK_FAILED;
        struct cursor rest = cursor_of(check->detail), shown = rest;

        if (!has_failed)
            cursor_take_item(&rest, '\n', &shown);
        fprintf(out, "  %-4s  %-*s  ", has_failed ? "FAIL" : "ok", CLAIM_WIDTH, check->name);
        print_wrapped(out, shown, DETAIL_COLUMN);
    }
    fputc('\n', out);
    fflush(out);
}

static void print_hosts(FILE *out, const struct tally *tally, enum outcome outcome)
{
    struct text hosts = {0};

    for (size_t i = 0; i < tally->row_count; i++) {
        const struct tally_row *row = tally->rows[i];

        if (row->outcome != outcome)
            continue;
        text_add(&hosts, hosts.size ? ", " : "");
        text_add(&hosts, row->host[0] ? row->host : "(unnamed)");
        if (row->port)
            text_printf(&hosts, ":%u", row->port);
    }
    if (hosts.size) {
        fprintf(out, "%-*s", HOSTS_COLUMN, outcome_name(outcome));
        print_wrapped(out, text_cursor(&hosts), HOSTS_COLUMN);
    }
    text_free(&hosts);
}

void transcript_print_end(FILE *out, const struct report *report)
{
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
        print_hosts(out, &report->tally, outcome);
    fprintf(out, "\n%-*s", HOSTS_COLUMN, "limits");
    print_wrapped(out, cursor_of(report->limits.items[0]), HOSTS_COLUMN);
    fprintf(out, "\n%s\n", text_string(&report->headline));
}
