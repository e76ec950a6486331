#include "lib/base/yaml_errors.h"

#include <string.h>

#include "lib/base/memory.h"

/* Told by what the line of the problem holds. */
static const struct {
    const char *sign, *advice;
} signs[] = {
    {"\xc2\xa0", "this line has a no-break space, as text from a web page often does; retype its spaces"},
    {"```", "this is a Markdown fence; remove the line"},
    {"- [", "YAML reads a leading [ as a list; put an IPv6 address in quotes: \"[::1]:8080\""},
};

static struct cursor line_around(struct cursor source, size_t offset)
{
    struct cursor line = {0};

    while (offset && source.data[offset - 1] != '\n')
        offset--;
    cursor_take_at_most(&source, offset);
    cursor_take_item(&source, '\n', &line);
    return line;
}

static bool is_word_byte(uint8_t byte)
{
    return byte > ' ' && !strchr(",]}", byte);
}

bool yaml_explain_star(struct cursor source, const struct yaml_node *place, struct error *error)
{
    cursor_take_at_most(&source, place->start);

    struct cursor word = cursor_take_while(&source, is_word_byte);
    return yaml_fail(place, error, "YAML reads a leading * as an alias; write \"%.*s\" in quotes",
                     CURSOR_FORMAT(word));
}

bool yaml_explain_bytes(const char *file, struct cursor before, const char *problem, struct error *error)
{
    struct cursor line;
    size_t number = 1;

    while (cursor_take_until(&before, "\n", &line))
        number++;
    return fail(error, "%s:%zu: this is not UTF-8 text (%s); save the file as plain text in UTF-8", file,
                number, problem);
}

bool yaml_explain_syntax(struct cursor source, const struct yaml_problem *problem_at, struct error *error)
{
    const struct yaml_node *place = &problem_at->place, *opening = &problem_at->opening;
    struct cursor problem = cursor_of(problem_at->problem), context = cursor_of(problem_at->context);

    if (cursor_contains(context, "alias"))
        return yaml_explain_star(source, opening, error);
    if (place->start < source.size && source.data[place->start] == '\t')
        return yaml_fail(place, error, "YAML does not take a tab here; use spaces");
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (cursor_contains(line_around(source, place->start), signs[i].sign))
            return yaml_fail(place, error, "%s", signs[i].advice);
    /* After a colon it joins two lines, and the problem shows on the second. */
    if (cursor_contains(problem, "mapping values") && cursor_contains(source, ":\xc2\xa0"))
        return yaml_fail(place, error, "a colon above is followed by a no-break space; retype that space");
    if (cursor_contains(context, "quoted scalar"))
        return yaml_fail(opening, error, "%s in this quoted text; check its closing quote",
                         problem_at->problem);
    if (cursor_contains(problem, "expected ':'"))
        return yaml_fail(opening, error,
                         "this line is neither \"key: value\" nor \"- item\"; add what is missing, or a #");
    if (cursor_contains(problem, "mapping values"))
        return yaml_fail(
            place, error,
            "a key cannot start here; check the indentation, and that the line above has its own \"key: \"");
    return yaml_fail(place, error, "%.*s; check the indentation, brackets and quotes from line %u",
                     CURSOR_FORMAT(problem), opening->line);
}
