/* One simple command, and the patterns that rules and profiles/permissions/commands.txt match it with. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/string_list.h"

/* Stands in a word for what only the shell will know: a variable, a wildcard, a command's output. */
#define UNKNOWN "\x01"

struct step {
    struct strings words;    /* never empty */
    struct strings options;  /* those of the words that start with a dash */
    struct strings operands; /* the others, but for the program and the values of options */
    char *folder;            /* where it runs; no link in it */
    bool is_redirection;     /* written as the program that would do the same */
};

enum step_kind {
    STEP_WRAPPER,
    STEP_SHELL,
    STEP_VALUED,
    STEP_DELETES,
    STEP_EDITS,
    STEP_REWRITES,
    STEP_WRITES,
    STEP_COPIES,
    STEP_HARMLESS,
    STEP_CONNECTS,
    STEP_BUILDS,
    STEP_CARGO,
    STEP_KINDS,
};

/* Copies the words, of which there is at least one. */
void step_make(struct step *step, char *const *words, size_t count, const char *folder);
void step_free(struct step *step);

/* The program's name, without its folder. */
const char *step_program(const struct step *step);
/* Whether the next word is the value of this one. */
bool step_is_valued(const struct step *step, const char *option);

/* A pattern is a program's name, then its first operands and any of its options: "git reset --hard". Of a
 * cluster such as -Ei, each letter counts. */
bool step_matches(const struct step *step, const char *pattern);
/* The table's first pattern of that kind that matches, or NULL. */
const char *step_is(const struct step *step, enum step_kind kind);

/* As much of a path as is known: all of it, or the folder before the first UNKNOWN. */
struct cursor word_known_part(const char *word);
