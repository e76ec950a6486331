/* Finds the best rule for a host in a few hash look-ups, however many rules there are. */
#pragma once

#include "lib/base/table.h"
#include "lib/policy/pattern.h"
#include "lib/policy/policy.h"

/* The zero value is empty and ready. It does not own the rules. */
struct rule_index {
    struct table places;
    size_t longest_name;
};

/* Which matches count. */
struct rule_query {
    const struct host *host;
    uint16_t port;
    bool takes_portless; /* rules that name no port */
    bool takes_all;      /* "*" */
};

/* Of rules that tie, keeps the one of the later origin. Where one of the same origin is there already and
 * `agree` says no, returns it; otherwise NULL. `agree` may be NULL. */
const struct rule *rule_index_add(struct rule_index *index, const struct pattern *pattern, struct rule *rule,
                                  bool (*agree)(const struct rule *, const struct rule *));
/* An exact name first, then the longest suffix, then a named port. NULL if none matches. */
const struct rule *rule_index_find(const struct rule_index *index, const struct rule_query *query);
void rule_index_free(struct rule_index *index);
