/* The inside of a policy, and how rules get into it. For this folder only. */
#pragma once

#include "certs/digest.h"
#include "lib/base/arena.h"
#include "lib/policy/rule_index.h"
#include "lib/policy/upstream.h"

/* The questions that rules answer, each from its own index. A rule that says nothing of keys is not among
 * those for ASPECT_KEY, which is why it cannot lift one. */
enum aspect {
    ASPECT_DEEPSEEK,
    ASPECT_TRAP,
    ASPECT_DENY,
    ASPECT_ALLOW,
    ASPECT_KEY,
    ASPECT_METHODS,
    ASPECT_PATHS,
    ASPECT_MODEL_API,
    ASPECT_REMOTE_TOOLS,
    ASPECT_COUNT,
};

struct policy {
    struct arena arena; /* the rules, and all that they point to but `source` */
    struct rule **rules;
    size_t rule_count;
    struct rule_index indexes[ASPECT_COUNT];
    struct table *blends;   /* bindings put together from several rules, each made when first asked for */
    struct strings sources; /* what the rules' `source` points to */
    struct route route;
    bool allows_search_results, allows_only_run_rules;
    char hash[DIGEST_HEX_SIZE];
};

/* All names of this machine are one server, so ASPECT_MODEL_API knows it only as localhost. */
struct host rule_set_server_of(const struct host *host);

struct policy *rule_set_new(void);
/* The rule is in the policy's arena. Fails if it ties with another and conflicts. */
MUST_CHECK bool rule_set_add(struct policy *policy, const struct pattern *pattern, struct rule *rule,
                             struct error *error);
/* Has these hosts count as serving models. That takes no rule, and allows nothing. */
void rule_set_add_model_host(struct policy *policy, struct pattern pattern);
/* Works out the hash, once all is added. */
void rule_set_seal(struct policy *policy);
