/* dsh's YAML, read as the values that dsh makes of it. */
#pragma once

#include "lib/base/json.h"

/* A !!js expression becomes its text. `name` is for messages. Outside a reader, it is for our own assets. */
cJSON *document_parse(const char *name, struct cursor source, struct error *error);
