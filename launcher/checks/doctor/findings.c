#include "launcher/checks/doctor/findings.h"

#include <string.h>

#include "lib/base/memory.h"

enum { SUBJECT_WIDTH = 11, INDENT = SUBJECT_WIDTH + 8 };

static const struct {
    const char *mark, *name;
} healths[] = {[HEALTH_FAILED] = {"FAIL", "failed"},
               [HEALTH_WARNING] = {"warn", "warning"},
               [HEALTH_NOT_CHECKED] = {"-", "not checked"},
               [HEALTH_GOOD] = {"ok", "good"}};

static void add_indented(struct text *out, const char *lines)
{
    struct cursor rest = cursor_of(lines), line;

    while (cursor_take_item(&rest, '\n', &line)) {
        text_add_printable(out, line);
        text_printf(out, "\n%*s", rest.size ? INDENT : 0, "");
    }
}

static void print(FILE *out, const struct diagnosis *diagnosis)
{
    struct text lines = {0};

    text_printf(&lines, "%-4s  %-*s  ", healths[diagnosis->health].mark, SUBJECT_WIDTH, diagnosis->subject);
    add_indented(&lines, diagnosis->finding);
    if (diagnosis->remedy) {
        text_printf(&lines, "%*s-> ", INDENT, "");
        add_indented(&lines, diagnosis->remedy);
    }
    fputs(text_string(&lines), out);
    fflush(out);
    text_free(&lines);
}

void findings_add(struct findings *findings, enum health health, const char *remedy, const char *format, ...)
{
    struct text finding = {0};
    va_list list;

    va_start(list, format);
    text_vprintf(&finding, format, list);
    va_end(list);

    struct diagnosis diagnosis = {findings->subject, health, text_release(&finding), copy_string(remedy)};
    findings->items = grow_array(findings->items, findings->count, sizeof diagnosis);
    findings->items[findings->count++] = diagnosis;
    if (findings->out)
        print(findings->out, &diagnosis);
}

bool findings_add_error(struct findings *findings, enum health health, const struct error *error,
                        const char *remedy)
{
    struct cursor rest = cursor_of(error->text), cause = rest;
    const char *parting = cursor_contains(rest, ":\n") ? ". " : cursor_contains(rest, "\n") ? "\n" : "; ";

    if (cursor_take_until(&rest, parting, &cause))
        remedy = rest.data;
    findings_add(findings, health, remedy, "%.*s", CURSOR_FORMAT(cause));
    return false;
}

size_t findings_count(const struct findings *findings, enum health health)
{
    size_t count = 0;

    for (size_t i = 0; i < findings->count; i++)
        count += findings->items[i].health == health;
    return count;
}

void findings_add_json(const struct findings *findings, struct text *out)
{
    text_printf(out, "{\"verdict\":\"%s\",\"findings\":[",
                findings_count(findings, HEALTH_FAILED) ? "failed" : "passed");
    for (size_t i = 0; i < findings->count; i++) {
        const struct diagnosis *diagnosis = &findings->items[i];

        text_printf(out, "%s\n{\"subject\":\"%s\",\"result\":\"%s\",\"finding\":", i ? "," : "",
                    diagnosis->subject, healths[diagnosis->health].name);
        text_add_json(out, cursor_of(diagnosis->finding));
        if (diagnosis->remedy) {
            text_add(out, ",\"remedy\":");
            text_add_json(out, cursor_of(diagnosis->remedy));
        }
        text_add(out, "}");
    }
    text_add(out, "\n]}\n");
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].finding);
        free(findings->items[i].remedy);
    }
    free(findings->items);
}
