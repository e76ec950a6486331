/* The ready-made allowlists in allowlists/. Each file's first line is a comment that says what it is for. */
#pragma once

#include "lib/base/string_list.h"

/* Adds them in alphabetical order. */
void preset_names(struct strings *names);
/* The YAML text, for a name in any case. NULL if there is none; the error then suggests one. */
const char *preset_find(const char *name, struct error *error);
