/* Command lines, read and explained from one table. */
#pragma once

#include <stdio.h>

#include "lib/base/string_list.h"

/* A table of these ends with a NULL name. */
struct option_spec {
    const char *name;  /* "--log" */
    const char *value; /* "FILE"; NULL for a switch */
    const char *help;
    bool repeats;        /* may be given more than once */
    bool takes_rest;     /* all that follows goes to `rest`, unread */
    const char *heading; /* of the group in the help that starts here; or NULL */
};

struct arguments {
    struct strings names, values; /* the options given, in order; a switch has the value "" */
    struct strings operands;
    struct strings rest;
};

/* Takes "--name VALUE" and "--name=VALUE" anywhere before "--". --help and -h are always known, as "--help".
 * `words` ends with NULL. Free the arguments whatever the result. */
MUST_CHECK bool arguments_parse(struct arguments *arguments, const struct option_spec *specs, char **words,
                                struct error *error);
/* The last value given, or NULL. */
const char *arguments_get(const struct arguments *arguments, const char *name);
void arguments_free(struct arguments *arguments);

void options_print(FILE *out, const struct option_spec *specs);
