/* libyaml's messages mean little to someone who only typed a list, so the usual mistakes get ours. For
 * yaml.c.
 */
#pragma once

#include "lib/base/yaml.h"

/* What libyaml reports. */
struct yaml_problem {
    const char *problem, *context;   /* `context` may be NULL */
    struct yaml_node place, opening; /* of the problem, and of what was being read */
};

/* These fill in the error, and return false. */
bool yaml_explain_syntax(struct cursor source, const struct yaml_problem *problem_at, struct error *error);
bool yaml_explain_star(struct cursor source, const struct yaml_node *place, struct error *error);
/* `before` is the source up to the first byte that is not text. */
bool yaml_explain_bytes(const char *file, struct cursor before, const char *problem, struct error *error);
