/* Writes a command that we suggest to the user, so that it can be pasted as it is: quoted for a shell, and
 * about the same project and allowlist as the run that it follows. */
#pragma once

#include "lib/base/text.h"

/* The zero value is for dsh-airlock, with no project and the default allowlist. */
struct suggestion_scope {
    const char *project; /* or NULL */
    const char
        *allowlist;     /* one that the user has named, by its whole path if they may be elsewhere; or NULL */
    bool is_standalone; /* the user runs airlock-proxy itself */
};

/* `command` and `options` are our own words, such as "allow" and "--private", or "--set-key". `operand` may
 * be any text. The last two may be NULL. */
void suggestion_add(struct text *text, const struct suggestion_scope *scope, const char *command,
                    const char *operand, const char *options);

/* That of this process, set once its options are known. */
extern struct suggestion_scope suggestion_default_scope;

struct suggestion {
    char text[1024];
};

/* As suggestion_add(), in the default scope and for a message: fail(error, "run: %s", suggest(...).text). */
struct suggestion suggest(const char *command, const char *operand, const char *options);
/* The same for a command with no operand, after the start of a sentence. */
struct suggestion suggest_in(const char *start, const char *command);

/* Adds one word of a command, in quotes if it needs them. */
void suggestion_add_word(struct text *text, const char *word);
