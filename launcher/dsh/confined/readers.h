/* What parses the text that a box has written, or may have. document_ask() runs each of these in a helper
 * that has no file and no network. */
#pragma once

#include "launcher/dsh/confined/composition.h"

enum { SHOWN_CHANGE_LIMIT = 20 };

struct reading {
    const char *name; /* for messages */
    struct cursor source;
    const cJSON *before;                   /* for read_checked_draft() */
    const struct composition_terms *terms; /* for read_composition() */
};

/* A new value, or NULL and an error. */
typedef cJSON *document_reader(const struct reading *reading, struct error *error);

document_reader read_yaml;
/* A map of the NAME=VALUE lines. */
document_reader read_assignments;
/* dsh's file of keys, under our names for them. */
document_reader read_credentials;
/* The map of settings that dsh has left under --setup. */
document_reader read_draft;
/* The same after settings_validate(), with a word to the user about what is undone. */
document_reader read_checked_draft;
/* What dsh --dump-config has printed. Gives `true`, or as a string why dsh must not start. */
document_reader read_composition;
/* The same text. Gives the list of composition_list_deepseek(). */
document_reader read_deepseek_rows;
