#include "lib/base/options.h"

#include <string.h>

#include "lib/base/cursor.h"

enum { HELP_COLUMN = 25 };

static const struct option_spec help_spec = {"--help"};

static const struct option_spec *find_spec(const struct option_spec *specs, struct cursor name)
{
    if (cursor_equals(name, "--help") || cursor_equals(name, "-h"))
        return &help_spec;
    for (; specs && specs->name; specs++)
        if (cursor_equals(name, specs->name))
            return specs;
    return NULL;
}

static void take_rest(struct strings *list, char ***words)
{
    while (**words)
        strings_add(list, *(*words)++);
}

static bool take_option(struct arguments *arguments, const struct option_spec *specs, char ***words,
                        struct error *error)
{
    const char *word = *(*words)++, *equals = strchr(word, '='), *value = equals ? equals + 1 : NULL;
    struct cursor name = {word, strcspn(word, "=")};
    const struct option_spec *spec = find_spec(specs, name);

    if (!spec)
        return fail(error, "there is no option %.*s here; --help lists them", CURSOR_FORMAT(name));
    if (!spec->repeats && strings_contain(&arguments->names, spec->name))
        return fail(error, "%s is given twice; keep one", spec->name);
    if (spec->takes_rest) {
        if (value)
            strings_add(&arguments->rest, value);
        take_rest(&arguments->rest, words);
    } else if (spec->value) {
        if (!value && **words && strncmp(**words, "--", 2) != 0)
            value = *(*words)++;
        if (!value || !*value)
            return fail(error, "%s needs a value: %s %s", spec->name, spec->name, spec->value);
    } else if (value) {
        return fail(error, "%s takes no value", spec->name);
    }
    strings_add(&arguments->names, spec->name);
    strings_add(&arguments->values, value ? value : "");
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct option_spec *specs, char **words,
                     struct error *error)
{
    *arguments = (struct arguments){0};
    while (*words) {
        if (strcmp(*words, "--") == 0) {
            words++;
            take_rest(&arguments->operands, &words);
        } else if (words[0][0] != '-' || !words[0][1]) {
            strings_add(&arguments->operands, *words++);
        } else if (!take_option(arguments, specs, &words, error)) {
            return false;
        }
    }
    return true;
}

const char *arguments_get(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->names.count; i-- > 0;)
        if (strcmp(arguments->names.items[i], name) == 0)
            return arguments->values.items[i];
    return NULL;
}

void arguments_free(struct arguments *arguments)
{
    strings_free(&arguments->names);
    strings_free(&arguments->values);
    strings_free(&arguments->operands);
    strings_free(&arguments->rest);
}

void options_print(FILE *out, const struct option_spec *specs)
{
    for (; specs && specs->name; specs++) {
        if (specs->heading)
            fprintf(out, "\n%s:\n", specs->heading);

        int width = fprintf(out, "  %s %s", specs->name, specs->value ? specs->value : "");

        /* Completions and manual pages find the help by the two spaces before it. */
        fprintf(out, "%*s  %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", specs->help);
    }
}
