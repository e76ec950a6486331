/* The operations that a profile may name. Each lies under a wider one, whose rules apply where its own are
 * silent. */
#pragma once

#include <stddef.h>

struct operation {
    const char *name;
    const char *parent; /* NULL for "default", and for those that it does not cover */
};

extern const struct operation operations[];
extern const size_t operation_count;

/* NULL for NULL, and for an unknown name. */
const struct operation *operation_find(const char *name);
