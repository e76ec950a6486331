#include "lib/base/suggestion.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char *const allowlist_commands[] = {"allow",  "deny",  "trap",    "remove",   "list",
                                                 "review", "check", "--check", "--doctor", NULL};

struct suggestion_scope suggestion_default_scope;

static bool needs_no_quotes(uint8_t byte)
{
    return isalnum(byte) || (byte && strchr("_-.:/@+,", byte));
}

void suggestion_add_word(struct text *text, const char *word)
{
    if (*word && cursor_is_all(cursor_of(word), needs_no_quotes))
        text_add(text, word);
    else
        text_add_shell_word(text, cursor_of(word));
}

static void add_option(struct text *text, const char *name, const char *value)
{
    if (!value)
        return;
    text_printf(text, " %s ", name);
    suggestion_add_word(text, value);
}

void suggestion_add(struct text *text, const struct suggestion_scope *scope, const char *command,
                    const char *operand, const char *options)
{
    text_printf(text, "%s %s", scope->is_standalone ? "airlock-proxy" : "dsh-airlock", command);
    if (operand) {
        text_add(text, " ");
        suggestion_add_word(text, operand);
    }
    if (options)
        text_printf(text, " %s", options);
    add_option(text, "--project", scope->project);
    if (cursor_is_among(cursor_of(command), allowlist_commands))
        add_option(text, "--allowlist", scope->allowlist);
}

static struct suggestion release(struct text *text)
{
    struct suggestion suggestion;

    snprintf(suggestion.text, sizeof suggestion.text, "%s", text_string(text));
    text_free(text);
    return suggestion;
}

struct suggestion suggest(const char *command, const char *operand, const char *options)
{
    struct text text = {0};

    suggestion_add(&text, &suggestion_default_scope, command, operand, options);
    return release(&text);
}

struct suggestion suggest_in(const char *start, const char *command)
{
    struct text text = {0};

    text_add(&text, start);
    suggestion_add(&text, &suggestion_default_scope, command, NULL, NULL);
    return release(&text);
}
