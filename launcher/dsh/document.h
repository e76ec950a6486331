/* dsh's YAML files, read as the values that dsh makes of them. */
#pragma once

#include "launcher/paths/run_paths.h"
#include "lib/base/json.h"
#include "lib/base/text.h"

/* A !!js expression becomes its text. `name` is for messages. */
cJSON *document_parse(const char *name, struct cursor source, struct error *error);

/* Adds a file of at most 1 MB; a missing one adds nothing. Refuses a link. */
MUST_CHECK bool document_read_text(const struct run_paths *paths, const char *path, struct text *content,
                                   struct error *error);
/* Both in turn, for a name in the fake home's .dsh. A missing or empty file gives a JSON null. */
cJSON *document_read(const struct run_paths *paths, const char *name, struct error *error);

/* Adds a map as YAML that document_parse() reads back the same. */
void document_format(const cJSON *map, struct text *yaml);
