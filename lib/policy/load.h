/* Reads the built-in trap list, an allowlist and its presets into a policy. */
#pragma once

#include "lib/base/yaml.h"
#include "lib/policy/policy.h"

struct policy_source {
    const char *path;           /* NULL for no file */
    bool may_be_missing;        /* the default file: without it nothing is allowed */
    const char *run_rules;      /* a second document, for the chosen model and search; or NULL */
    bool allows_only_run_rules; /* the file then only refuses, and says how to reach a host */
    bool binds_presets; /* apply the key, methods and paths of presets too, and read known model hosts */
    bool skips_network; /* for those who only ask the rules: read neither proxy variables nor `ca` */
    bool skips_hash;    /* for those who never call policy_hash() */
    const struct cursor *content; /* stands in for what the file holds; or NULL */
    const struct yaml_node *tree; /* the same, parsed already. The policy borrows its file's name */
};

/* Without `upstream.proxy`, takes HTTPS_PROXY and NO_PROXY from the environment. Errors start with FILE:LINE.
 */
struct policy *policy_load(const struct policy_source *source, struct error *error);
void policy_free(struct policy *policy);
