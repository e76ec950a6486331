#include "lib/policy/listing.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/policy/advice.h"
#include "lib/policy/rule.h"

enum { WIDTH_LIMIT = 48 };

static const char *const origin_names[] = {
    [ORIGIN_BUILT_IN] = "built-in", [ORIGIN_PRESET] = "preset", [ORIGIN_FILE] = "file", [ORIGIN_RUN] = "run"};

struct row {
    const struct rule *rule;
    char *never_applies, *risk; /* or NULL */
};

static struct row assess(const struct policy *policy, const struct yaml_node *shared_hosts,
                         const struct rule *rule)
{
    struct row row = {rule};
    struct pattern pattern;

    if (rule->origin == ORIGIN_BUILT_IN || !pattern_parse(cursor_of(rule->text), &pattern, NULL))
        return row;

    const struct rule *earlier = advice_overruling(policy, rule->verdict, &pattern);
    const char *risk = rule->verdict == VERDICT_ALLOW ? advice_risk(shared_hosts, policy, &pattern) : NULL;
    if (earlier)
        row.never_applies =
            format_string("never applies: %s %s comes first", verdict_name(earlier->verdict), earlier->text);
    else if (risk)
        row.risk = format_string("anyone can receive data: %s", risk);
    return row;
}

static void visit_rows(const struct policy *policy, void (*visit)(const struct row *, void *), void *owner)
{
    static const enum verdict order[] = {VERDICT_TRAP, VERDICT_DENY, VERDICT_ALLOW};
    struct yaml_node *shared_hosts = advice_shared_hosts();
    const struct rule *rule;

    for (size_t turn = 0; turn < COUNT_OF(order); turn++) {
        for (size_t i = 0; (rule = policy_rule(policy, i)); i++) {
            if (rule->verdict != order[turn])
                continue;

            struct row row = assess(policy, shared_hosts, rule);
            visit(&row, owner);
            free(row.never_applies);
            free(row.risk);
        }
    }
    yaml_release(shared_hosts);
}

struct table_layout {
    struct text *out;
    int rule_width, source_width;
};

/* The file's whole path would crowd the table, and there is only one file. */
static void add_short_source(const struct rule *rule, struct text *source)
{
    struct rule shortened = *rule;

    if (strrchr(rule->source, '/'))
        shortened.source = strrchr(rule->source, '/') + 1;
    rule_describe_source(&shortened, source);
}

static void add_table_line(const struct table_layout *layout, const char *verdict, const char *rule,
                           const char *source, const char *notes)
{
    char *line = format_string("%-7s  %-*s  %-*s  %s", verdict, layout->rule_width, rule,
                               layout->source_width, source, notes);

    text_add_printable(layout->out, cursor_trim(cursor_of(line)));
    text_add(layout->out, "\n");
    free(line);
}

static void add_table_row(const struct row *row, void *layout)
{
    const char *warning = row->never_applies ? row->never_applies : row->risk;
    struct text source = {0}, notes = {0};
    struct rule shown = *row->rule;
    struct binding binding = *shown.binding;
    size_t hidden_paths = shown.origin == ORIGIN_PRESET && binding.paths.count > 1 ? binding.paths.count : 0;

    binding.paths.count -= hidden_paths;
    shown.binding = &binding;
    add_short_source(&shown, &source);
    rule_describe(&shown, &notes);
    if (hidden_paths)
        text_printf(&notes, "; %zu paths", hidden_paths);
    if (warning)
        text_printf(&notes, "%s! %s", notes.size ? "  " : "", warning);
    add_table_line(layout, verdict_name(shown.verdict), shown.text, text_string(&source),
                   text_string(&notes));
    text_free(&source);
    text_free(&notes);
}

static void widen(int *width, size_t size)
{
    if (size <= WIDTH_LIMIT && (int)size > *width)
        *width = (int)size;
}

void listing_add_table(const struct policy *policy, struct text *table)
{
    struct table_layout layout = {table};
    struct text source = {0};
    const struct rule *rule;

    for (size_t i = 0; (rule = policy_rule(policy, i)); i++) {
        text_resize(&source, 0);
        add_short_source(rule, &source);
        widen(&layout.source_width, source.size);
        widen(&layout.rule_width, strlen(rule->text));
    }
    text_free(&source);
    add_table_line(&layout, "VERDICT", "RULE", "FROM", "NOTES");
    visit_rows(policy, add_table_row, &layout);
    if (policy_allows_search_results(policy))
        add_table_line(&layout, "allow", "search-results", "preset",
                       "GET by dsh, of the pages that its searches find");
}

static void add_string(struct text *json, const char *name, const char *value)
{
    if (value) {
        text_printf(json, ",\"%s\":", name);
        text_add_json(json, cursor_of(value));
    }
}

static void add_words(struct text *json, const char *name, const struct strings *words)
{
    if (words->count)
        text_printf(json, ",\"%s\":[", name);
    for (size_t i = 0; i < words->count; i++) {
        text_add_json(json, cursor_of(words->items[i]));
        text_add(json, i + 1 < words->count ? "," : "]");
    }
}

static void add_json_row(const struct row *row, void *json)
{
    const struct rule *rule = row->rule;
    char detour[ENDPOINT_TEXT_SIZE];

    text_printf(json, "%s\n{\"verdict\":\"%s\"", cursor_ends_with(text_cursor(json), "[") ? "" : ",",
                verdict_name(rule->verdict));
    add_string(json, "rule", rule->text);
    add_string(json, "origin", origin_names[rule->origin]);
    add_string(json, "source", rule->source);
    if (rule->origin == ORIGIN_FILE)
        text_printf(json, ",\"line\":%u", rule->line);
    if (rule->is_private)
        text_add(json, ",\"private\":true");
    if (rule->binding->is_model_api)
        text_add(json, ",\"model_api\":true");
    if (rule->states_remote_tools)
        text_printf(json, ",\"remote_tools\":%s", rule->allows_remote_tools ? "true" : "false");
    add_string(json, "to", rule->detour ? endpoint_format(rule->detour, detour) : NULL);
    add_string(json, "key", rule->binding->key);
    add_words(json, "methods", &rule->binding->methods);
    add_words(json, "paths", &rule->binding->paths);
    add_string(json, "never_applies", row->never_applies);
    add_string(json, "risk", row->risk);
    text_add(json, "}");
}

void listing_add_json(const struct policy *policy, struct text *json)
{
    text_add(json, "[");
    visit_rows(policy, add_json_row, json);
    text_add(json, "\n]\n");
}
