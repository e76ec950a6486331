#include "launcher/reader/script.h"

#include <ctype.h>
#include <string.h>

#include "launcher/os/path.h"
#include "launcher/reader/syntax.h"
#include "launcher/reader/word.h"
#include "lib/base/memory.h"

/* A walk through one shell line, in the order written. */
struct walk {
    struct script *script;
    const char *line;
    char *folder;
    struct error *error;
};

static void add_requests(struct script *script, const char *line)
{
    struct cursor rest = cursor_trim(cursor_of(line)), comment;

    while (cursor_take_item(&rest, '\n', &comment) && cursor_skip(&comment, "#")) {
        comment = cursor_trim(comment);
        if (cursor_skip(&comment, "ask:"))
            strings_adopt(&script->requests, cursor_copy(cursor_trim(comment)));
        rest = cursor_trim(rest);
    }
}

static bool add_line(struct script *script, const char *line, const char *folder, struct error *error)
{
    add_requests(script, line);
    if (!script->parser)
        return true;
    if (++script->line_count > SCRIPT_LINE_LIMIT)
        return fail(error, "it holds more than %d shell lines within it", SCRIPT_LINE_LIMIT);

    /* What a variable adds to an inner line can make sense of it, so there a failure tells nothing. */
    cJSON *tree = syntax_parse(script->parser, line, error);
    bool done = tree ? script_add_tree(script, tree, line, folder, error)
                     : strstr(line, UNKNOWN) && script->depth > 1;
    cJSON_Delete(tree);
    return done;
}

static bool add_wrapped(struct script *script, const struct step *step, size_t start, struct error *error)
{
    struct strings words = {0};

    for (size_t i = start; i < step->words.count && strcmp(step->words.items[i], ";") != 0; i++)
        strings_add(&words, step->words.items[i]);
    if (words.count && strcmp(step_program(step), "xargs") == 0)
        strings_add(&words, UNKNOWN);

    bool done = script_add_command(script, words.items, words.count, step->folder, error);
    strings_free(&words);
    return done;
}

/* Past a wrapper's options, variables and time limit. */
static size_t find_wrapped(const struct step *step)
{
    size_t index = 1;

    while (index < step->words.count) {
        const char *word = step->words.items[index];

        if (word[0] != '-' && !isdigit((uint8_t)word[0]) && !strchr(word, '='))
            break;
        index += step_is_valued(step, word) ? 2 : 1;
    }
    return index;
}

/* Its place among the words, or 0. */
static size_t find_shell_line(const struct step *step)
{
    for (size_t i = 1; step_is(step, STEP_SHELL) && i + 1 < step->words.count; i++) {
        const char *word = step->words.items[i];

        if (word[0] == '-' && word[1] != '-' && strchr(word, 'c'))
            return i + 1;
    }
    return step_matches(step, "eval") && step->words.count == 2 ? 1 : 0;
}

static bool add_inner(struct script *script, const struct step *step, struct error *error)
{
    size_t line = find_shell_line(step);
    bool done = !line || add_line(script, step->words.items[line], step->folder, error);

    if (step_is(step, STEP_WRAPPER) && !step_matches(step, "command -v"))
        return add_wrapped(script, step, find_wrapped(step), error);
    for (size_t i = 1; done && step_matches(step, "find") && i < step->words.count; i++)
        if (cursor_starts_with(cursor_of(step->words.items[i]), "-exec"))
            done = add_wrapped(script, step, i + 1, error);
    return done;
}

bool script_add_command(struct script *script, char *const *words, size_t count, const char *folder,
                        struct error *error)
{
    struct step step;

    if (!count)
        return true;
    if (script->count == SCRIPT_STEP_LIMIT)
        return fail(error, "it holds more than %d commands", SCRIPT_STEP_LIMIT);
    if (script->depth == SCRIPT_DEPTH_LIMIT)
        return fail(error, "it is nested too deeply");
    step_make(&step, words, count, folder);
    script->steps = grow_array(script->steps, script->count, sizeof step);
    script->steps[script->count++] = step;
    script->depth++;

    bool done = add_inner(script, &step, error);
    script->depth--;
    return done;
}

static bool add_call(struct walk *walk, const cJSON *arguments)
{
    struct strings words = {0};
    const cJSON *argument;

    cJSON_ArrayForEach (argument, arguments)
        strings_adopt(&words, word_from_tree(argument, walk->script->home));

    bool done = script_add_command(walk->script, words.items, words.count, walk->folder, walk->error);
    char *folder =
        words.count > 1 && (strcmp(words.items[0], "cd") == 0 || strcmp(words.items[0], "pushd") == 0)
        ? path_resolve_from(walk->folder, word_known_part(words.items[words.count - 1]))
        : NULL;
    if (folder)
        replace_string(&walk->folder, folder);
    strings_free(&words);
    return done;
}

/* The operator is read from the line, since releases of shfmt number operators differently. */
static bool add_redirection(struct walk *walk, const cJSON *redirection)
{
    struct cursor sign = cursor_of(walk->line);

    cursor_take_at_most(&sign, json_count(json_member(redirection, "OpPos"), "Offset"));
    if (cursor_starts_with(sign, "<<") || cursor_starts_with(sign, "<&") || cursor_starts_with(sign, ">&"))
        return true;

    char *words[] = {cursor_starts_with(sign, "<") && !cursor_starts_with(sign, "<>") ? "cat" : "tee", "--",
                     word_from_tree(json_member(redirection, "Word"), walk->script->home)};
    bool done = script_add_command(walk->script, words, COUNT_OF(words), walk->folder, walk->error);
    if (done)
        walk->script->steps[walk->script->count - 1].is_redirection = true;
    free(words[2]);
    return done;
}

static bool visit(struct walk *walk, const cJSON *node)
{
    static const char *const subshells[] = {"Subshell", "CmdSubst", "ProcSubst", NULL};
    struct cursor type = cursor_of(json_string(node, "Type"));
    char *outer = cursor_is_among(type, subshells) ? copy_string(walk->folder) : NULL;
    bool holds_redirections = cursor_equals(cursor_of(node->string), "Redirs"), done = true;

    for (const cJSON *child = node->child; done && child; child = child->next)
        done = visit(walk, child) && (!holds_redirections || add_redirection(walk, child));
    if (outer)
        replace_string(&walk->folder, outer);
    return done && (!cursor_equals(type, "CallExpr") || add_call(walk, json_member(node, "Args")));
}

bool script_add_tree(struct script *script, const cJSON *tree, const char *line, const char *folder,
                     struct error *error)
{
    struct walk walk = {script, line, copy_string(folder), error};
    bool done = visit(&walk, tree);

    free(walk.folder);
    return done;
}

void script_free(struct script *script)
{
    for (size_t i = 0; i < script->count; i++)
        step_free(&script->steps[i]);
    free(script->steps);
    strings_free(&script->requests);
}
