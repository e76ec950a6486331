/* One word of shfmt's syntax tree, as the program will get it. */
#pragma once

#include "lib/base/json.h"

/* Allocated, with quotes removed, and with UNKNOWN for each part that only the shell will know. */
char *word_from_tree(const cJSON *word, const char *home);
