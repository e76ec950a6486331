/* The results of a proof or of egress tests, and their form in JUnit XML. */
#pragma once

#include "lib/base/text.h"

enum check_result { CHECK_FAILED, CHECK_NOT_APPLICABLE, CHECK_PASSED };

struct check {
    const char *group; /* a heading, and JUnit's classname; or NULL */
    const char *name;
    enum check_result result;
    const char *detail; /* any bytes, on any number of lines, of which the first is the gist; or NULL */
    uint64_t ms;
};

/* The zero value is empty and ready. In its items, NULL has become "". */
struct checks {
    struct check *items;
    size_t count;
};

/* Copies the strings. */
void checks_add(struct checks *checks, struct check check);
size_t checks_count(const struct checks *checks, enum check_result result);
void checks_free(struct checks *checks);

/* "failed", "not applicable", "passed" */
const char *check_result_name(enum check_result result);
/* A whole document, with one suite. */
void checks_add_junit(struct text *xml, const char *suite, const struct checks *checks);
