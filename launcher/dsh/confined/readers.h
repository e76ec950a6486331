/* What parses the text that a box has written, or may have. document_ask() runs each of these in a helper
 * that has no file and no network. */
#pragma once

#include "launcher/dsh/confined/composition.h"

struct reading {
    const char *name; /* for messages */
    struct cursor source;
    const struct composition_terms *terms; /* for read_composition() */
};

/* A new value, or NULL and an error. */
typedef cJSON *document_reader(const struct reading *reading, struct error *error);

document_reader read_yaml, read_json;
/* A map of the NAME=VALUE lines. */
document_reader read_assignments;
/* dsh's file of keys, under our names for them. */
document_reader read_credentials;
/* The shell launcher's airlock.conf. Gives a `search`, and perhaps its `url`. */
document_reader read_search_choice;
/* What dsh --dump-config has printed. Gives `true`, or as a string why dsh must not start. */
document_reader read_composition;
/* The same text. Gives the list of composition_list_deepseek(). */
document_reader read_deepseek_rows;
