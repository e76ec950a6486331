/* Copies a tool's settings file, with only the settings that a rule keeps and none of its comments.
 * What is not understood is left out. Nothing here does I/O. */
#pragma once

#include "lib/base/text.h"

struct settings_rule {
    /* `name` is SECTION.KEY, with no quotes. `value` is as written. To keep it, adds what is to stand in its
     * place to `kept`, which is empty. */
    void (*apply)(void *owner, const char *name, struct cursor value, struct text *kept);
    void *owner;
};

/* `format` is ini, words (a key, a space and a value on each line), toml, yaml, xml or netrc. In xml,
 * an element that holds others follows them, with no value. Of netrc nothing is copied, and each entry is
 * HOST.password with the value USER:PASSWORD. */
void settings_filter(const char *format, struct cursor source, struct settings_rule rule, struct text *copy);

/* A value without the blanks and quotes around it. */
struct cursor setting_unquote(struct cursor value);
