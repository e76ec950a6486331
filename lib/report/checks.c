#include "lib/report/checks.h"

#include "lib/base/memory.h"

void checks_add(struct checks *checks, struct check check)
{
    check.group = cursor_copy(cursor_of(check.group));
    check.name = cursor_copy(cursor_of(check.name));
    check.detail = cursor_copy(cursor_of(check.detail));
    checks->items = grow_array(checks->items, checks->count, sizeof check);
    checks->items[checks->count++] = check;
}

size_t checks_count(const struct checks *checks, enum check_result result)
{
    size_t count = 0;

    for (size_t i = 0; i < checks->count; i++)
        count += checks->items[i].result == result;
    return count;
}

void checks_free(struct checks *checks)
{
    for (size_t i = 0; i < checks->count; i++) {
        free((char *)checks->items[i].group);
        free((char *)checks->items[i].name);
        free((char *)checks->items[i].detail);
    }
    free(checks->items);
    *checks = (struct checks){0};
}

const char *check_result_name(enum check_result result)
{
    static const char *const names[] = {"failed", "not applicable", "passed"};

    return names[result];
}

static void add_attribute(struct text *xml, const char *name, struct cursor value)
{
    text_printf(xml, " %s=\"", name);
    text_add_markup(xml, value);
    text_add(xml, "\"");
}

static void add_case(struct text *xml, const char *suite, const struct check *check)
{
    static const char *const elements[] = {"failure", "skipped", "system-out"};
    struct cursor rest = cursor_of(check->detail), excerpt = {0};

    text_add(xml, "    <testcase");
    add_attribute(xml, "name", cursor_of(check->name));
    add_attribute(xml, "classname", cursor_of(check->group[0] ? check->group : suite));
    text_printf(xml, " time=\"%.3f\">", (double)check->ms / 1000);
    if (check->result != CHECK_PASSED || check->detail[0]) {
        text_printf(xml, "<%s", elements[check->result]);
        if (check->result != CHECK_PASSED && cursor_take_item(&rest, '\n', &excerpt))
            add_attribute(xml, "message", excerpt);
        text_add(xml, ">");
        text_add_markup(xml, cursor_of(check->detail));
        text_printf(xml, "</%s>", elements[check->result]);
    }
    text_add(xml, "</testcase>\n");
}

void checks_add_junit(struct text *xml, const char *suite, const struct checks *checks)
{
    size_t failures = checks_count(checks, CHECK_FAILED);
    uint64_t ms = 0;

    for (size_t i = 0; i < checks->count; i++)
        ms += checks->items[i].ms;
    text_printf(xml,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites tests=\"%zu\" failures=\"%zu\">\n",
                checks->count, failures);
    text_add(xml, "  <testsuite");
    add_attribute(xml, "name", cursor_of(suite));
    text_printf(xml, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\" time=\"%.3f\">\n",
                checks->count, failures, checks_count(checks, CHECK_NOT_APPLICABLE), (double)ms / 1000);
    for (size_t i = 0; i < checks->count; i++)
        add_case(xml, suite, &checks->items[i]);
    text_add(xml, "  </testsuite>\n</testsuites>\n");
}
