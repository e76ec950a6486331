/* The limits of a run, as the user writes them. docs/runaways.md says what each means. */
#pragma once

#include "lib/base/text.h"
#include "lib/base/yaml.h"

enum limit {
    LIMIT_MEMORY, /* bytes */
    LIMIT_PROCESSES,
    LIMIT_DISK, /* bytes */
    LIMIT_CPUS, /* thousandths of a core */
    LIMIT_TIME, /* ms */
    LIMIT_IDLE, /* ms */
    LIMIT_TOKENS,
    LIMIT_TOOL_CALLS,
    LIMITS
};

enum { ONE_CORE = 1000 };

/* The user has written "none". */
#define LIMIT_LIFTED UINT64_MAX

/* In the order of the enum, and ended by NULL. */
extern const char *const limit_names[];

/* From a `tool` rule. A number is 0 where the rule has none. */
struct tool_limit {
    char *pattern;
    uint64_t calls, failures;
};

/* The zero value leaves each at its default. */
struct limits {
    uint64_t stated[LIMITS];
    struct tool_limit *tools;
    size_t tool_count;
};

/* What holds in a run: the user's value, or else this machine's default. 0 for no limit. `limits` may be
 * NULL. */
uint64_t limits_get(const struct limits *limits, enum limit limit);
/* Adds "4G", "1h30m", "500k". */
void limit_add_value(struct text *text, enum limit limit, uint64_t value);
/* Adds "memory=18G, processes=4096", of those that hold. */
void limits_add_all(struct text *text, const struct limits *limits);

/* Takes NAME=VALUE. */
MUST_CHECK bool limits_read_option(struct limits *limits, const char *assignment, struct error *error);
/* Takes the map under `limits:`, which may be NULL. */
MUST_CHECK bool limits_read_map(struct limits *limits, const struct yaml_node *map, struct error *error);
/* Takes `calls:` and `failures:` of a rule, for one of its tools. */
MUST_CHECK bool limits_read_tool(struct limits *limits, const struct yaml_node *rule, const char *pattern,
                                 struct error *error);
/* Fills in what `limits` does not state, and borrows the tools. */
void limits_fall_back(struct limits *limits, const struct limits *saved);
void limits_free(struct limits *limits);
