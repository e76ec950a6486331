#include "launcher/limits/quantity.h"

#include <ctype.h>
#include <string.h>

#define KIB UINT64_C(1024)
#define MINUTE UINT64_C(60000)
#define LARGEST 9e15 /* a JSON number holds it exactly */

struct unit {
    uint64_t worth;
    const char *names[7]; /* we write the first */
};

static const struct form {
    const char *examples;
    struct unit units[6]; /* the largest first */
} forms[] = {
    [QUANTITY_SIZE] = {"a size with its unit, such as 512M or 4G",
                       {{KIB << 30, {"T", "TB", "Ti", "TiB"}},
                        {KIB << 20, {"G", "GB", "Gi", "GiB"}},
                        {KIB << 10, {"M", "MB", "Mi", "MiB"}},
                        {KIB, {"K", "KB", "Ki", "KiB"}},
                        {1, {"B", "bytes"}}}},
    [QUANTITY_TIME] = {"a time with its unit, such as 90s, 20m or 1h30m",
                       {{MINUTE * 60 * 24, {"d", "day", "days"}},
                        {MINUTE * 60, {"h", "hr", "hrs", "hour", "hours"}},
                        {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
                        {1000, {"s", "sec", "secs", "second", "seconds"}},
                        {1, {"ms"}}}},
    [QUANTITY_COUNT] = {"a whole number, such as 200, 500k or 1.5M",
                        {{1000000, {"M", "million"}}, {1000, {"k"}}, {1, {""}}}},
    [QUANTITY_CORES] = {"a number of cores, such as 2 or 0.5", {{1000, {"", "core", "cores"}}}},
};

static bool is_letter(uint8_t byte)
{
    return isalpha(byte);
}

static void skip_spaces(struct cursor *rest)
{
    while (cursor_skip(rest, " ") || cursor_skip(rest, "\t") || cursor_skip(rest, "\u00a0")
           || cursor_skip(rest, "\u202f"))
        continue;
}

static double append_digits(double number, struct cursor digits)
{
    for (uint8_t digit; cursor_take_u8(&digits, &digit);)
        number = number * 10 + (digit - '0');
    return number;
}

/* ",000" or "_000". */
static bool take_group(struct cursor *rest, struct cursor *digits)
{
    struct cursor ahead = *rest;

    if (!cursor_skip(&ahead, ",") && !cursor_skip(&ahead, "_"))
        return false;
    *digits = cursor_take_while(&ahead, byte_is_digit);
    if (digits->size == 3)
        *rest = ahead;
    return digits->size == 3;
}

static uint64_t take_unit(struct cursor *rest, const struct form *form)
{
    skip_spaces(rest);

    struct cursor name = cursor_take_while(rest, is_letter);
    skip_spaces(rest);
    for (const struct unit *unit = form->units; unit->worth; unit++)
        if (cursor_is_among(name, unit->names))
            return unit->worth;
    return 0;
}

/* Much of the world writes 1,500 for one and a half, and 500.000 for half a million. So groups go only with
 * the smallest unit, and a fraction only with a larger one. */
static bool take_term(struct cursor *rest, const struct form *form, double *sum)
{
    struct cursor whole = cursor_take_while(rest, byte_is_digit), group, fraction = {0};
    double number = append_digits(0, whole), divisor = 1;
    bool has_groups = false;

    for (; whole.size && take_group(rest, &group); has_groups = true)
        number = append_digits(number, group);
    if (cursor_skip(rest, "."))
        fraction = cursor_take_while(rest, byte_is_digit);
    for (size_t i = 0; i < fraction.size; i++)
        divisor *= 10;

    uint64_t worth = take_unit(rest, form);
    *sum += append_digits(number, fraction) * (double)worth / divisor;
    return (whole.size || fraction.size) && worth && !(worth == 1 ? fraction.size > 0 : has_groups);
}

bool quantity_parse(enum quantity kind, struct cursor written, uint64_t *value, struct error *error)
{
    const struct form *form = &forms[kind];
    struct cursor rest = written;
    double sum = 0;
    bool is_read;

    skip_spaces(&rest);
    do
        is_read = take_term(&rest, form, &sum);
    while (is_read && rest.size && kind == QUANTITY_TIME);
    if (!is_read || rest.size)
        return fail(error, "write %s", form->examples);
    if (!(sum < LARGEST))
        return fail(error, "that is too large; for no limit, write none");
    *value = (uint64_t)sum;
    return true;
}

void quantity_add(struct text *text, enum quantity kind, uint64_t value)
{
    bool takes_fraction = kind == QUANTITY_SIZE || kind == QUANTITY_CORES;

    for (const struct unit *unit = forms[kind].units; unit->worth; unit++) {
        if (takes_fraction && (value >= unit->worth || !unit[1].worth)) {
            uint64_t hundredths = value * 100 / unit->worth;

            text_printf(text, "%.4g%s", (double)hundredths / 100, unit->names[0]);
            return;
        }
        if (!takes_fraction && value >= unit->worth && (kind == QUANTITY_TIME || value % unit->worth == 0)) {
            text_add_number(text, value / unit->worth);
            text_add(text, unit->names[0]);
            value %= unit->worth;
        }
    }
}
