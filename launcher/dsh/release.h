/* What differs between dsh's releases. The table is profiles/dsh-releases.txt. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/string_list.h"

/* Adds the words under a keyword of the table. */
void release_words(const char *keyword, struct strings *words);
/* The same, as a member of that name in a plugin's config. */
void release_add_words(cJSON *config, const char *keyword);
bool release_lists(const char *keyword, const char *word);

bool release_is_tested(const char *version);
/* For one that is not, a sentence that says so, allocated; otherwise NULL. */
char *release_caveat(const char *version);
