/* dsh's files. This side moves their bytes, and a confined helper parses them. */
#pragma once

#include "launcher/dsh/confined/readers.h"
#include "launcher/dsh/confined/values.h"
#include "launcher/paths/run_paths.h"
#include "lib/base/json.h"
#include "lib/base/text.h"

/* What the reader gives, from a helper that has no file and no network. It has passed json_parse(). */
cJSON *document_ask(const struct run_paths *paths, document_reader *read, const struct reading *reading,
                    struct error *error);

/* Adds a file of at most 1 MB; a missing one adds nothing. Refuses a link. */
MUST_CHECK bool document_read_text(const struct run_paths *paths, const char *path, struct text *content,
                                   struct error *error);
/* The YAML under a name in the fake home's .dsh. A missing or empty file gives a JSON null. */
cJSON *document_read(const struct run_paths *paths, const char *name, struct error *error);
