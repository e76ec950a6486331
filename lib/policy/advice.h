/* What a person should know about a rule: that it can never apply, or that it opens more than it seems to. */
#pragma once

#include "lib/base/yaml.h"
#include "lib/policy/pattern.h"
#include "lib/policy/policy.h"

/* A rule, earlier in the order of decision, that leaves nothing to a rule of this pattern and verdict; or
 * NULL. */
const struct rule *advice_overruling(const struct policy *policy, enum verdict verdict,
                                     const struct pattern *pattern);

/* The built-in list of places where anyone can receive data. Free it with yaml_release(). */
struct yaml_node *advice_shared_hosts(void);
/* Why allowing this lets anyone receive data, as a phrase that `shared_hosts` owns; or NULL. */
const char *advice_risk(const struct yaml_node *shared_hosts, const struct policy *policy,
                        const struct pattern *pattern);
