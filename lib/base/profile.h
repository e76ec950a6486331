/* The tables under profiles/: on each line a keyword and then words; a line that starts with # explains. */
#pragma once

#include "lib/base/string_list.h"

/* Adds the words of every line with this keyword. `table` is a path within profiles/. */
void profile_words(const char *table, const char *keyword, struct strings *words);
/* The same for words that are names in a folder: adds their paths. */
void profile_paths(const char *table, const char *keyword, const char *folder, struct strings *paths);
/* A whole file. */
const char *profile_text(const char *name);
