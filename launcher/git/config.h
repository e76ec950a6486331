/* The syntax of git's settings files, as git-config(1) gives it. No I/O. */
#pragma once

#include "lib/base/text.h"

/* Of git's own small files: settings, hooks and pointers. */
enum { GIT_FILE_LIMIT = 1 << 20 };

struct git_setting {
    char *key;   /* SECTION.NAME or SECTION.SUBSECTION.NAME, in lower case but for the subsection */
    char *value; /* NULL for a key that stands alone, which means true */
};

/* In the order written. The zero value is empty. */
struct git_config {
    struct git_setting *settings;
    size_t count;
};

/* Adds the settings up to the first that git would refuse, or that is past our limits. False if there is one.
 */
bool git_config_parse(struct git_config *config, struct cursor content);
/* The value that counts, or NULL. */
const char *git_config_get(const struct git_config *config, const char *key);
void git_config_free(struct git_config *config);

/* Empty if the key has none. */
struct cursor git_key_subsection(const char *key);
/* Whether the key is include.path or includeIf.CONDITION.path. */
bool git_key_is_include(const char *key);

/* Adds a pattern that matches this path, and can stand in a key or a line. */
void git_add_pattern(struct text *pattern, struct cursor path);
/* Adds one setting, under a header of its own. */
void git_config_write(struct text *content, const char *key, const char *value);
