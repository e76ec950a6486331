#include "launcher/limits/limits.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "launcher/limits/quantity.h"
#include "lib/base/memory.h"
#include "lib/base/spelling.h"

enum { USUAL_PROCESSES = 4096 };

const char *const limit_names[] = {"memory", "processes", "disk",       "cpus", "time",
                                   "idle",   "tokens",    "tool_calls", NULL};

static const struct {
    enum quantity kind;
    uint64_t least;
} forms[LIMITS] = {
    [LIMIT_MEMORY] = {QUANTITY_SIZE, 1 << 20}, [LIMIT_PROCESSES] = {QUANTITY_COUNT, 1},
    [LIMIT_DISK] = {QUANTITY_SIZE, 1 << 10},   [LIMIT_CPUS] = {QUANTITY_CORES, ONE_CORE / 100},
    [LIMIT_TIME] = {QUANTITY_TIME, 1},         [LIMIT_IDLE] = {QUANTITY_TIME, 1000},
    [LIMIT_TOKENS] = {QUANTITY_COUNT, 1},      [LIMIT_TOOL_CALLS] = {QUANTITY_COUNT, 1},
};

/* A Mac counts the pages that it has compressed or swapped out too, and with those a build can pass all of
 * its memory and still finish. */
#ifdef __APPLE__
enum { USUAL_QUARTERS = 6 };
#else
enum { USUAL_QUARTERS = 3 };
#endif

static uint64_t default_memory(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 4 * USUAL_QUARTERS;
}

/* A Mac gives each user only a few thousand. */
static uint64_t default_processes(void)
{
    struct rlimit own = {RLIM_INFINITY, RLIM_INFINITY};

    getrlimit(RLIMIT_NPROC, &own);
    return own.rlim_cur / 2 < USUAL_PROCESSES ? own.rlim_cur / 2 : USUAL_PROCESSES;
}

uint64_t limits_get(const struct limits *limits, enum limit limit)
{
    uint64_t stated = limits ? limits->stated[limit] : 0;

    if (stated)
        return stated == LIMIT_LIFTED ? 0 : stated;
    return limit == LIMIT_MEMORY ? default_memory() : limit == LIMIT_PROCESSES ? default_processes() : 0;
}

void limit_add_value(struct text *text, enum limit limit, uint64_t value)
{
    quantity_add(text, forms[limit].kind, value);
}

void limits_add_all(struct text *text, const struct limits *limits)
{
    size_t start = text->size;

    for (enum limit limit = 0; limit < LIMITS; limit++) {
        if (limits_get(limits, limit)) {
            text_printf(text, "%s%s=", text->size > start ? ", " : "", limit_names[limit]);
            limit_add_value(text, limit, limits_get(limits, limit));
        }
    }
    text_add(text, text->size > start ? "" : "none");
}

static bool parse(enum limit limit, struct cursor written, uint64_t *value, struct error *error)
{
    struct text least = {0};

    written = cursor_trim(written);
    *value = LIMIT_LIFTED;
    if (cursor_is_among(written, (const char *[]){"none", "off", "unlimited", NULL}))
        return true;
    *value = 0;
    if (!cursor_equals(written, "0") && !quantity_parse(forms[limit].kind, written, value, error))
        return false;
    if (*value >= forms[limit].least)
        return true;
    limit_add_value(&least, limit, forms[limit].least);
    fail(error, "the least is %s; for no limit, write none", text_string(&least));
    text_free(&least);
    return false;
}

static bool refuse_name(struct cursor name, struct error *error)
{
    struct text advice = {0};
    char *typed = cursor_copy(name);

    spelling_advise(&advice, typed, limit_names);
    fail(error, "--limit: there is no limit named \"%.80s\"; %s", typed, text_string(&advice));
    text_free(&advice);
    free(typed);
    return false;
}

bool limits_read_option(struct limits *limits, const char *assignment, struct error *error)
{
    struct cursor value = cursor_of(assignment), name;

    if (!cursor_take_until(&value, "=", &name) || cursor_contains(value, "="))
        return fail(error,
                    "--limit takes one NAME=VALUE, and may be repeated: --limit memory=4G --limit time=2h");
    for (enum limit limit = 0; limit < LIMITS; limit++)
        if (cursor_equals_any_case(cursor_trim(name), limit_names[limit]))
            return parse(limit, value, &limits->stated[limit], error)
                || fail_within(error, "--limit %.80s", assignment);
    return refuse_name(name, error);
}

/* Leaves `value` alone where `node` is NULL. */
static bool read_node(const struct yaml_node *node, enum limit limit, uint64_t *value, struct error *error)
{
    if (!node)
        return true;
    if (node->kind != NODE_NULL && !yaml_expect_scalar(node, error))
        return false;
    if (parse(limit, cursor_of(node->text), value, error))
        return true;
    fail_within(error, "%s", node->key->text);
    return yaml_locate(node, error);
}

bool limits_read_map(struct limits *limits, const struct yaml_node *map, struct error *error)
{
    if (map && !yaml_expect_map(map, limit_names, error))
        return false;
    for (enum limit limit = 0; limit < LIMITS; limit++)
        if (!read_node(yaml_member(map, limit_names[limit]), limit, &limits->stated[limit], error))
            return false;
    return true;
}

bool limits_read_tool(struct limits *limits, const struct yaml_node *rule, const char *pattern,
                      struct error *error)
{
    struct tool_limit tool = {0};

    if (!read_node(yaml_member(rule, "calls"), LIMIT_TOOL_CALLS, &tool.calls, error)
        || !read_node(yaml_member(rule, "failures"), LIMIT_TOOL_CALLS, &tool.failures, error))
        return false;
    if (tool.calls || tool.failures) {
        tool.pattern = copy_string(pattern);
        limits->tools = grow_array(limits->tools, limits->tool_count, sizeof *limits->tools);
        limits->tools[limits->tool_count++] = tool;
    }
    return true;
}

void limits_fall_back(struct limits *limits, const struct limits *saved)
{
    for (enum limit limit = 0; limit < LIMITS; limit++)
        if (!limits->stated[limit])
            limits->stated[limit] = saved->stated[limit];
    limits->tools = saved->tools;
    limits->tool_count = saved->tool_count;
}

void limits_free(struct limits *limits)
{
    for (size_t i = 0; i < limits->tool_count; i++)
        free(limits->tools[i].pattern);
    free(limits->tools);
    *limits = (struct limits){0};
}
