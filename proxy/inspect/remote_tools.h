/* The ways in which a request can have a model's host contact other hosts. docs/models.md lists them. Paths
 * are those of lib/wire/json_walk.h. Nothing here does I/O. */
#pragma once

#include "lib/policy/policy.h"
#include "lib/wire/json_walk.h"

/* Whether the member holds the agent's own tools, arguments or schemas, which no provider acts on. */
bool remote_tools_ignore(struct cursor path);
/* Whether the value sends the provider to a host that the rules do not allow, or to one that it does not
 * name. */
bool remote_tools_in_value(const struct policy *policy, const struct json_value *value);
/* Whether the model searches or fetches unasked. Its name is in lower case. */
bool remote_tools_in_model(struct cursor model);
/* Whether a request that is no GET does so by its decoded path, or by its query as written. */
bool remote_tools_in_target(struct cursor path, struct cursor query);
