/* One entry under `allow`, `deny` or `trap`: how it is read, and how it is shown. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/text.h"
#include "lib/base/yaml.h"
#include "lib/policy/pattern.h"
#include "lib/policy/policy.h"

/* Reads a bare host or a map. All of the rule is in the arena. The caller fills in `origin` and `source`. */
struct rule *rule_read(const struct yaml_node *entry, enum verdict verdict, struct pattern *pattern,
                       struct arena *arena, struct error *error);
/* The first step of that: which hosts it is about. */
MUST_CHECK bool rule_read_pattern(const struct yaml_node *entry, enum verdict verdict,
                                  struct pattern *pattern, struct error *error);
/* Adds all that the rule says beside its host, such as "private; methods GET HEAD". */
void rule_describe(const struct rule *rule, struct text *description);
/* Adds "FILE:LINE", "preset NAME" or "built-in". */
void rule_describe_source(const struct rule *rule, struct text *description);

/* A name that fits an environment variable. The message does not quote it: it may be the key itself. */
MUST_CHECK bool rule_check_key_name(const char *name, struct error *error);
/* Also refuses a key for hosts that anyone can have. */
MUST_CHECK bool rule_check_key(const struct pattern *pattern, const char *name, struct error *error);
