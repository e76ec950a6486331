/* A shell line's syntax tree, from shfmt. */
#pragma once

#include "lib/base/json.h"

enum { SYNTAX_LINE_LIMIT = 256 * 1024 };

/* `program` is shfmt's path. It is confined as the caller is, and gets bounded time and memory. */
cJSON *syntax_parse(const char *program, const char *line, struct error *error);
