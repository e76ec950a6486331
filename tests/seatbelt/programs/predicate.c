#include "tests/seatbelt/programs/predicate.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"

struct test {
    struct cursor rest;
    const cJSON *event;
};

static const struct field {
    const char *name, *member;
    bool is_last_name; /* of the path in that member */
} fields[] = {
    {"eventMessage", "eventMessage"},         {"process", "processImagePath", true},
    {"processImagePath", "processImagePath"}, {"sender", "senderImagePath", true},
    {"senderImagePath", "senderImagePath"},   {"subsystem", "subsystem"},
};

static const struct comparison {
    const char *name;
    bool (*holds)(struct cursor value, const char *operand);
} comparisons[] = {
    {"==", cursor_equals},
    {"CONTAINS", cursor_contains},
    {"BEGINSWITH", cursor_starts_with},
    {"ENDSWITH", cursor_ends_with},
};

static bool skip(struct test *test, const char *token)
{
    cursor_take_while(&test->rest, byte_is_space);
    return cursor_skip_any_case(&test->rest, token);
}

static bool is_letter(uint8_t byte)
{
    return isalpha(byte);
}

static struct cursor value_of(const struct field *field, const cJSON *event)
{
    const char *value = json_string(event, field->member);

    return cursor_of(value && field->is_last_name ? strrchr(value, '/') + 1 : value);
}

static bool compare_text(struct test *test, struct cursor value, bool *holds)
{
    const struct comparison *comparison = comparisons, *end = comparisons + COUNT_OF(comparisons);
    struct cursor quoted;

    while (comparison < end && !skip(test, comparison->name))
        comparison++;
    if (comparison == end || !skip(test, "\"") || !cursor_take_until(&test->rest, "\"", &quoted)
        || cursor_contains(quoted, "\\"))
        return false;

    char *operand = cursor_copy(quoted);
    *holds = comparison->holds(value, operand);
    free(operand);
    return true;
}

static bool read_any(struct test *test, bool *holds);

static bool read_term(struct test *test, bool *holds)
{
    if (skip(test, "("))
        return read_any(test, holds) && skip(test, ")");

    struct cursor name = cursor_take_while(&test->rest, is_letter);
    if (cursor_equals(name, "processID") || cursor_equals(name, "processIdentifier")) {
        *holds = json_count(test->event, "processID") == 0;
        return skip(test, "==") && skip(test, "0");
    }
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (cursor_equals(name, fields[i].name))
            return compare_text(test, value_of(&fields[i], test->event), holds);
    return false;
}

static bool read_all(struct test *test, bool *holds)
{
    *holds = true;
    do {
        bool term;

        if (!read_term(test, &term))
            return false;
        *holds &= term;
    } while (skip(test, "AND") || skip(test, "&&"));
    return true;
}

static bool read_any(struct test *test, bool *holds)
{
    *holds = false;
    do {
        bool all;

        if (!read_all(test, &all))
            return false;
        *holds |= all;
    } while (skip(test, "OR") || skip(test, "||"));
    return true;
}

bool predicate_test(const char *predicate, const cJSON *event, bool *matches)
{
    struct test test = {cursor_of(predicate), event};

    return read_any(&test, matches) && !cursor_trim(test.rest).size;
}
