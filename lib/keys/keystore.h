/* The user's API keys: one private file each, under keys/ in the configuration folder. */
#pragma once

#include "lib/base/places.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"
#include "lib/policy/rule.h"

enum { KEY_SIZE_LIMIT = 8192 };

/* Stores for the project, or as a shared key. Takes the value as people paste it: with blanks around it, in
 * quotes, or as a NAME=VALUE line. */
MUST_CHECK bool keystore_set(const struct places *places, const char *name, struct cursor value,
                             struct error *error);
MUST_CHECK bool keystore_remove(const struct places *places, const char *name, struct error *error);

/* These look in the project, then among the shared keys. Release `value` with text_wipe(). */
bool keystore_get(const struct places *places, const char *name, struct text *value);
void keystore_list(const struct places *places, struct strings *names);
/* Whether the key is the project's own. */
bool keystore_owns(const struct places *places, const char *name);
