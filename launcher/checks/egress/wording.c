#include "launcher/checks/egress/wording.h"

#include <string.h>

#include "lib/log/wording.h"

enum { OUTPUT_LINES = 20, OUTPUT_WIDTH = 300 };

static struct cursor last_lines(struct cursor all)
{
    size_t start = all.size;

    for (size_t lines = 0; start && (all.data[start - 1] != '\n' || ++lines < OUTPUT_LINES);)
        start--;
    cursor_take_at_most(&all, start);
    return all;
}

static void add_output(struct text *detail, const struct text *output)
{
    struct cursor rest = last_lines(cursor_trim(text_cursor(output))), line, piece;

    while (cursor_take_item(&rest, '\n', &line)) {
        struct cursor shown = cursor_take_at_most(&line, OUTPUT_WIDTH);

        shown.size -= cursor_ends_with(shown, "\r");
        text_add(detail, "| ");
        while (cursor_take_until(&shown, "\t", &piece)) {
            text_add_printable(detail, piece);
            text_add(detail, "    ");
        }
        text_add_printable(detail, shown);
        text_add(detail, line.size ? "...\n" : "\n");
    }
}

void egress_add_place(struct text *out, const struct egress_test *test)
{
    text_add_printable(out, cursor_of(test->node->file));
    text_printf(out, ":%u", test->node->line);
}

static void add_command(struct text *detail, const struct egress_test *test)
{
    for (struct cursor rest = cursor_trim(cursor_of(test->command)), line;
         cursor_take_item(&rest, '\n', &line);) {
        text_add(detail, "$ ");
        text_add_printable(detail, line);
        text_add(detail, "\n");
    }
}

static void add_evidence(struct text *detail, const struct egress_test *test,
                         const struct test_result *result)
{
    text_add(detail, text_string(&result->finding.records));
    /* The shell's errors are in the output, but for those that it finds before it runs anything. */
    add_output(detail, &result->run.output);
    add_output(detail, &result->run.errors);
    add_command(detail, test);
    if (result->run.log) {
        text_add(detail, "log: ");
        text_add_printable(detail, cursor_of(result->run.log));
        text_add(detail, "\n");
    }
}

void egress_add_detail(struct text *detail, const struct egress_test *test, const struct test_result *result)
{
    const struct strings *reasons = &result->finding.reasons;

    for (size_t i = 0; i < reasons->count; i++)
        text_printf(detail, "%s%s", reasons->items[i], i + 1 < reasons->count ? "; " : "\n");
    if (reasons->count) {
        add_evidence(detail, test, result);
        text_add(detail, "test: ");
        egress_add_place(detail, test);
        text_add(detail, "\n");
    }
    if (result->finding.sees_proxy_only)
        text_add(detail, UNSEEN_ON_MACOS "\n");
}

void egress_add_entry(struct text *out, const struct egress_test *test, const struct test_result *result)
{
    const struct strings *reasons = &result->finding.reasons;
    struct text evidence = {0};

    text_printf(out, "%-4s  %s", reasons->count ? "FAIL" : "ok", test->name);
    if (test->command) {
        text_add(out, " (");
        wording_add_duration(out, result->ms);
        text_add(out, ")");
    }
    text_add(out, "\n");
    for (size_t i = 0; i < reasons->count; i++) {
        text_add(out, "      ");
        egress_add_place(out, test);
        text_printf(out, ": %s\n", reasons->items[i]);
    }
    if (reasons->count)
        add_evidence(&evidence, test, result);
    for (struct cursor rest = text_cursor(&evidence), line; cursor_take_item(&rest, '\n', &line);)
        text_printf(out, "      %.*s\n", CURSOR_FORMAT(line));
    text_free(&evidence);
}

void egress_add_recording(struct text *out, const struct egress_test *test, const struct finding *finding)
{
    text_add(out, "  - name: ");
    text_add_json(out, cursor_of(test->name));
    text_add(out, "\n    only: [");
    for (size_t i = 0; i < finding->hosts.count; i++) {
        const char *host = finding->hosts.items[i];
        /* YAML has its own meaning for a leading * or [, and for such words as null. */
        const char *quote = strpbrk(host, "*[") || !strchr(host, '.') ? "\"" : "";

        text_printf(out, "%s%s%s%s", i ? ", " : "", quote, host, quote);
    }
    text_add(out, "]\n");
    for (size_t i = 0; i < finding->reasons.count; i++)
        text_printf(out, "    # would still fail: %s\n", finding->reasons.items[i]);
}
