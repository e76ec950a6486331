/* A shell line's syntax tree, from shfmt. */
#pragma once

#include "lib/base/json.h"

#define SYNTAX_PROGRAM "shfmt"

enum { SYNTAX_LINE_LIMIT = 256 * 1024 };

/* `program` is shfmt's path. The line is hostile, so shfmt gets bounded time and memory. */
cJSON *syntax_parse(const char *program, const char *line, struct error *error);
