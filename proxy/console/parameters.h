/* Reads the query of a request to the console. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/string_list.h"

/* The values of a query, decoded; NULL where absent. */
struct parameters {
    char *from, *version, *id, *rule, *reply, *action, *target, *list, *occurrence;
};

/* Fails on a value that is not text. Free `values` either way. */
bool parameters_read(struct cursor query, struct parameters *parameters, struct strings *values);
