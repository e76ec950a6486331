/* A file of egress tests, read and checked whole before any of them runs. docs/egress-tests.md has the
 * format. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/base/yaml.h"
#include "lib/policy/pattern.h"
#include "lib/policy/policy.h"

enum { STATUS_ANY = -1 };

struct host_list {
    bool is_given;
    struct pattern *items;
    size_t count;
};

struct egress_test {
    char *name; /* no other test of the file has it */
    const struct yaml_node *node;

    const char *command; /* NULL for a `host` test, which has only the next two */
    struct endpoint target;
    enum verdict expected;

    struct strings variables; /* NAME or NAME=VALUE */
    struct host_list only, must, never;
    int status;
    unsigned time_limit_ms;
};

struct egress_suite {
    struct yaml_node *root;
    char *allowlist; /* a path from the current folder; NULL where the file names none */
    struct egress_test *tests;
    size_t count;
};

/* `path` must outlive the suite. With `is_draft`, a `run` need not assert anything yet. Errors start with
 * FILE:LINE. Free the suite whatever the result. */
MUST_CHECK bool suite_parse(struct egress_suite *suite, const char *path, struct cursor source, bool is_draft,
                            struct error *error);
void suite_free(struct egress_suite *suite);
