/* The conditions of a rule, such as (subpath "/usr") or (remote tcp "localhost:80"). */
#pragma once

#include "lib/base/string_list.h"
#include "tests/seatbelt/profile/reader.h"
#include "tests/seatbelt/profile/request.h"

struct filter;

/* What the filters of one profile share. */
struct filter_scope {
    struct arena arena;
    const struct strings *parameters; /* a name, its value, the next name; needed only while compiling */
    struct filter *newest_regex;
};

/* A string, or (param "NAME"). */
bool filter_string(struct filter_scope *scope, const struct form *form, const char **string,
                   struct error *error);
/* Puts the filter at the front of `*list`. */
bool filter_compile(struct filter_scope *scope, const struct form *form, struct filter **list,
                    struct error *error);
bool filter_any_matches(const struct filter *list, const struct request *request);
void filter_scope_free(struct filter_scope *scope);
