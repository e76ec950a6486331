#include "launcher/checks/egress/suite.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/spelling.h"
#include "lib/base/table.h"
#include "lib/policy/url.h"

enum {
    TEST_LIMIT = 10 * 1000,
    LIST_LIMIT = 1000,
    COMMAND_LIMIT = 64 * 1024,
    USUAL_SECONDS = 10 * 60,
    LONGEST_SECONDS = 24 * 60 * 60,
};

static const char *const file_keys[] = {"tests", "allowlist", "version", NULL};
static const char *const test_keys[] = {"name", "host",  "expect", "run",     "env", "only",
                                        "must", "never", "status", "timeout", NULL};
static const char *const host_keys[] = {"name", "host", "expect", NULL};

/* Calls `read` for each item. A single value stands for a list of one, and an empty item for nothing. */
static bool read_list(const struct yaml_node *list,
                      bool (*read)(void *into, const struct yaml_node *item, struct error *error), void *into,
                      struct error *error)
{
    if (list && list->kind == NODE_SCALAR)
        return yaml_expect_scalar(list, error) && read(into, list, error);
    if (list && list->count > LIST_LIMIT)
        return yaml_fail(list, error, "\"%s\" has more than %d items; cover a domain with .example.com",
                         list->key->text, LIST_LIMIT);

    bool is_read = yaml_expect_list(list, error);
    for (size_t i = 0; is_read && list && i < list->count; i++)
        is_read = list->items[i]->kind == NODE_NULL
            || (yaml_expect_scalar(list->items[i], error) && read(into, list->items[i], error));
    return is_read;
}

static bool read_pattern(void *into, const struct yaml_node *item, struct error *error)
{
    struct host_list *hosts = into;

    hosts->items = grow_array(hosts->items, hosts->count, sizeof *hosts->items);
    return pattern_parse(cursor_of(item->text), &hosts->items[hosts->count++], error)
        || yaml_locate(item, error);
}

static bool read_hosts(const struct yaml_node *list, struct host_list *hosts, struct error *error)
{
    static const char *const words_for_none[] = {"none", "nothing", "no", "false", NULL};

    hosts->is_given = list != NULL;
    if (list && cursor_is_among(cursor_of(list->text), words_for_none))
        return yaml_fail(list, error, "\"%s\" takes a list; write [] for no host", list->key->text);
    return read_list(list, read_pattern, hosts, error);
}

static bool read_variable(void *into, const struct yaml_node *item, struct error *error)
{
    strings_add(into, item->text);
    return true;
}

static bool read_variables(const struct yaml_node *list, struct strings *variables, struct error *error)
{
    if (list && list->kind == NODE_MAP)
        return yaml_fail(list, error,
                         "\"env\" takes a list; write [CI] to pass a variable, or [CI=1] to set it");
    return read_list(list, read_variable, variables, error);
}

static bool read_status(const struct yaml_node *node, int *status, struct error *error)
{
    uint64_t number;

    if (!node)
        return true;
    if (cursor_equals_any_case(cursor_of(node->text), "any"))
        *status = STATUS_ANY;
    else if (cursor_to_number(cursor_of(node->text), 10, UINT8_MAX, &number))
        *status = (int)number;
    else
        return yaml_fail(node, error, "\"status\" takes one exit status, from 0 to 255, or the word any");
    return true;
}

static bool read_time_limit(const struct yaml_node *node, unsigned *ms, struct error *error)
{
    static const struct {
        const char *name;
        unsigned seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 60 * 60}};

    *ms = USUAL_SECONDS * 1000;
    if (!node)
        return true;

    struct cursor unit = cursor_of(node->text), digits = cursor_take_while(&unit, byte_is_digit);
    uint64_t amount;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (cursor_equals(cursor_trim(unit), units[i].name)
            && cursor_to_number(digits, 10, LONGEST_SECONDS / units[i].seconds, &amount) && amount) {
            *ms = (unsigned)amount * units[i].seconds * 1000;
            return true;
        }
    }
    return yaml_fail(node, error, "\"timeout\" takes a whole time from 1s to 24h, such as 90s or 15m");
}

static bool read_run_test(struct egress_test *test, bool is_draft, struct error *error)
{
    const struct yaml_node *node = test->node, *run = yaml_member(node, "run");
    const struct yaml_node *status = yaml_member(node, "status");

    if (yaml_member(node, "expect"))
        return yaml_fail(yaml_member(node, "expect")->key, error,
                         "\"expect\" goes with \"host\"; a \"run\" takes only, must, never or status");
    if (!yaml_expect_scalar(run, error))
        return false;
    if (!cursor_trim(cursor_of(run->text)).size || strlen(run->text) > COMMAND_LIMIT)
        return yaml_fail(run, error, "\"run\" takes a shell command, of at most %d bytes", COMMAND_LIMIT);
    test->command = run->text;
    if (!read_hosts(yaml_member(node, "only"), &test->only, error)
        || !read_hosts(yaml_member(node, "must"), &test->must, error)
        || !read_hosts(yaml_member(node, "never"), &test->never, error)
        || !read_variables(yaml_member(node, "env"), &test->variables, error)
        || !read_status(status, &test->status, error)
        || !read_time_limit(yaml_member(node, "timeout"), &test->time_limit_ms, error))
        return false;
    return is_draft || test->only.is_given || test->must.count || test->never.count || status
        || yaml_fail(
               node, error,
               "this \"run\" asserts nothing; add \"only: []\", \"status\", or a host under \"must\" or "
               "\"never\". --record prints the \"only\" list that would pass");
}

static bool read_verdict(const struct yaml_node *node, enum verdict *verdict, struct error *error)
{
    const char *const names[] = {verdict_name(VERDICT_DENY), verdict_name(VERDICT_TRAP),
                                 verdict_name(VERDICT_ALLOW), NULL};
    struct text advice = {0};

    for (*verdict = VERDICT_DENY; *verdict <= VERDICT_ALLOW; (*verdict)++)
        if (cursor_equals_any_case(cursor_of(node->text), names[*verdict]))
            return true;
    spelling_advise(&advice, node->text, names);
    yaml_fail(node, error, "there is no verdict \"%.80s\"; %s", node->text, text_string(&advice));
    text_free(&advice);
    return false;
}

static bool read_host_test(struct egress_test *test, struct error *error)
{
    const struct yaml_node *node = test->node;
    const struct yaml_node *host = yaml_member(node, "host"), *expect = yaml_member(node, "expect");

    for (size_t i = 0; i < node->count; i++) {
        const struct yaml_node *key = node->items[i]->key;

        if (!cursor_is_among(cursor_of(key->text), host_keys))
            return yaml_fail(key, error,
                             "\"%s\" does not go with \"host\"; remove it, or start a new test with \"- \"",
                             key->text);
    }
    if (!expect)
        return yaml_fail(node, error, "this \"host\" asserts nothing; add \"expect: allow\", deny or trap");
    return yaml_expect_scalar(host, error)
        && (url_parse_target(cursor_trim(cursor_of(host->text)), &test->target, error)
            || yaml_locate(host, error))
        && yaml_expect_scalar(expect, error) && read_verdict(expect, &test->expected, error);
}

static bool read_test(struct egress_test *test, bool is_draft, struct error *error)
{
    const struct yaml_node *name = yaml_member(test->node, "name");

    if (!yaml_expect_map(test->node, test_keys, error) || (name && !yaml_expect_scalar(name, error)))
        return false;
    if (yaml_member(test->node, "host"))
        return read_host_test(test, error);
    if (yaml_member(test->node, "run"))
        return read_run_test(test, is_draft, error);
    return yaml_fail(test->node, error,
                     "this test has neither \"host\" nor \"run\"; add one, with no \"- \" before it");
}

/* Whether a script's line says nothing of what the script does: a comment, or the shell's options alone. */
static bool is_preamble(struct cursor line)
{
    return !line.size || cursor_starts_with(line, "#")
        || (cursor_starts_with(line, "set ") && !cursor_contains(line, ";") && !cursor_contains(line, "&&"));
}

/* CI services keep one result for each name, and could keep the one that passed. */
static void name_test(struct egress_test *test, struct table *names)
{
    struct cursor words = cursor_trim(cursor_of(yaml_string(test->node, "name"))), line = {0};
    struct text name = {0};

    bool is_named = words.size > 0;
    if (!is_named)
        words = cursor_trim(cursor_of(yaml_string(test->node, test->command ? "run" : "host")));
    while (cursor_take_item(&words, '\n', &line) && !is_named && words.size && is_preamble(cursor_trim(line)))
        continue;
    text_add_printable(&name, cursor_trim(line));
    if (table_get(names, text_cursor(&name)))
        text_printf(&name, " (test %zu)", names->count + 1);
    while (table_get(names, text_cursor(&name)))
        text_add(&name, "'");
    table_put(names, text_cursor(&name), test);
    test->name = text_release(&name);
}

static bool read_tests(struct egress_suite *suite, bool is_draft, struct error *error)
{
    const struct yaml_node *list = yaml_member(suite->root, "tests");
    struct table names = {0};
    bool is_read = yaml_expect_list(list, error)
        && (!list || list->count <= TEST_LIMIT
            || yaml_fail(list, error, "there are more than %d tests; split the file", TEST_LIMIT));

    for (size_t i = 0; is_read && list && i < list->count; i++) {
        if (list->items[i]->kind == NODE_NULL)
            continue;
        suite->tests = grow_array(suite->tests, suite->count, sizeof *suite->tests);

        struct egress_test *test = &suite->tests[suite->count++];
        *test = (struct egress_test){.node = list->items[i]};
        is_read = read_test(test, is_draft, error);
        if (is_read)
            name_test(test, &names);
    }
    table_free(&names, NULL);
    return is_read
        && (suite->count
            || yaml_fail(
                list ? list->key : suite->root, error,
                "there are no tests; under \"tests:\", add one such as \"- {run: make, only: []}\""));
}

static bool read_allowlist(struct egress_suite *suite, const char *path, struct error *error)
{
    const struct yaml_node *node = yaml_member(suite->root, "allowlist");

    if (!node)
        return true;
    if (node->kind != NODE_SCALAR || !node->text[0])
        return yaml_fail(node, error, "\"allowlist\" takes the path of a file, such as allowlist.yaml");

    char *folder = folder_of(path);
    suite->allowlist = node->text[0] == '/' || strcmp(folder, ".") == 0
        ? copy_string(node->text)
        : format_string("%s/%s", folder, node->text);
    free(folder);
    return yaml_expect_scalar(node, error);
}

bool suite_parse(struct egress_suite *suite, const char *path, struct cursor source, bool is_draft,
                 struct error *error)
{
    *suite = (struct egress_suite){.root = yaml_parse(path, source, error)};
    return suite->root && yaml_expect_version(suite->root, error)
        && yaml_expect_map(suite->root, file_keys, error) && read_allowlist(suite, path, error)
        && read_tests(suite, is_draft, error);
}

void suite_free(struct egress_suite *suite)
{
    for (size_t i = 0; i < suite->count; i++) {
        struct egress_test *test = &suite->tests[i];

        free(test->name);
        strings_free(&test->variables);
        free(test->only.items);
        free(test->must.items);
        free(test->never.items);
    }
    free(suite->tests);
    free(suite->allowlist);
    yaml_release(suite->root);
    *suite = (struct egress_suite){0};
}
