#include "launcher/checks/selftest/results.h"

#include <string.h>

#include "launcher/sandbox/backend.h"
#include "lib/base/memory.h"

enum { NAME_WIDTH = 33, TARGET_WIDTH = 39 };

void selftest_add_counts(struct text *out, const struct selftest *selftest)
{
    text_printf(out, "%zu held, %zu failed, %zu not applicable", selftest_count(selftest, CHECK_PASSED),
                selftest_count(selftest, CHECK_FAILED), selftest_count(selftest, CHECK_NOT_APPLICABLE));
}

/* A command would crowd the table, and a canary's path says nothing. */
static const char *shown_target(const struct probe *probe)
{
    if (probe->aim.host[0])
        return probe->aim.host;
    if (probe->method && (probe->method->runs_programs || method_attempt(probe->method)->pose))
        return "";
    for (const char *const *own = (const char *[]){"CANAR", "$PROCESS", "$DESCRIPTOR", NULL}; *own; own++)
        if (probe->target[0] != '/' && probe->target[0] != '~' && strstr(probe->target, *own))
            return "";
    return probe->target;
}

static void add_row(struct text *out, const struct probe *probe)
{
    static const char *const marks[] = {
        [CHECK_FAILED] = "FAIL", [CHECK_NOT_APPLICABLE] = "n/a", [CHECK_PASSED] = "ok"};
    bool needs_no_words = probe->must_work[SIDE_COMMANDS] && probe->result == CHECK_PASSED;
    char *row = format_string("%-4s  %-*s  %-*s  %s", marks[probe->result], NAME_WIDTH, probe->name,
                              TARGET_WIDTH, shown_target(probe), needs_no_words ? "" : probe->how.text);

    text_add(out, "  ");
    text_add_printable(out, cursor_trim(cursor_of(row)));
    text_add(out, "\n");
    free(row);
}

void selftest_add_table(struct text *out, const struct selftest *selftest)
{
    const struct probes *probes = &selftest->probes;
    bool has_failed = selftest_count(selftest, CHECK_FAILED) > 0;

    for (size_t i = 0; i < probes->count; i++) {
        if (i == 0 || strcmp(probes->items[i].group, probes->items[i - 1].group) != 0)
            text_printf(out, "%s%s\n", i ? "\n" : "", probes->items[i].group);
        add_row(out, &probes->items[i]);
    }
    text_printf(out, "\n%s: %zu probes under %s; ", has_failed ? "Failed" : "Passed", probes->count,
                backend->name);
    selftest_add_counts(out, selftest);
    text_add(out, "\n");
    for (size_t i = 0; i < probes->count; i++)
        if (probes->items[i].result == CHECK_FAILED)
            add_row(out, &probes->items[i]);
}

void selftest_add_json(struct text *out, const struct selftest *selftest)
{
    const struct probes *probes = &selftest->probes;

    text_printf(out, "{\"verdict\":\"%s\",\"backend\":\"%s\",\"probes\":[",
                check_result_name(selftest_count(selftest, CHECK_FAILED) ? CHECK_FAILED : CHECK_PASSED),
                backend->name);
    for (const struct probe *probe = probes->items; probe && probe < probes->items + probes->count; probe++) {
        const char *const members[][2] = {
            {"group", probe->group},
            {"name", probe->name},
            {"method", probe->method ? probe->method->name : "none"},
            {"target", probe->target},
            {"result", check_result_name(probe->result)},
            {"detail", probe->how.text},
        };

        text_add(out, probe == probes->items ? "\n{" : ",\n{");
        for (size_t i = 0; i < COUNT_OF(members); i++) {
            text_printf(out, "%s\"%s\":", i ? "," : "", members[i][0]);
            text_add_json(out, cursor_of(members[i][1]));
        }
        text_add(out, "}");
    }
    text_add(out, "\n]}\n");
}
