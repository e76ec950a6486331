/* The `upstream` section and the user's proxy variables. For this folder only. */
#pragma once

#include "lib/base/yaml.h"
#include "lib/policy/rule_index.h"

struct route {
    struct upstream upstream;
    struct strings exceptions; /* hosts that skip the company proxy, as NO_PROXY spells them */
    struct rule_index direct_hosts;
    struct address_range *direct_ranges;
    size_t direct_range_count;
};

/* `section` may be NULL. With `skips_network`, reads neither the environment nor the file that `ca` names. */
MUST_CHECK bool route_read(struct route *route, const struct yaml_node *section, bool skips_network,
                           struct error *error);
bool route_uses_proxy(const struct route *route, const struct endpoint *target);
/* Adds a line for each setting, for the rules' hash. The password is left out: the hash is published. */
void route_describe(const struct route *route, struct strings *lines);
void route_free(struct route *route);
