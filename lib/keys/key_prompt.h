#pragma once

#include "lib/base/places.h"

/* Reads a key from standard input, unseen if that is a terminal, stores it, and says so. */
MUST_CHECK bool key_prompt_and_store(const struct places *places, const char *name, struct error *error);
