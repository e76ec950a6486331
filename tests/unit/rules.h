/* Policies made from text, for the tests of proxy/policy. */
#pragma once

#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "lib/policy/load.h"

#define assert_says(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)

static inline struct policy *try_rules(const char *yaml, struct error *error)
{
    struct cursor content = cursor_of(yaml);

    return policy_load(&(struct policy_source){.path = "a.yaml", .content = &content, .binds_presets = true},
                       error);
}

static inline struct policy *rules(const char *yaml)
{
    struct error error = {""};
    struct policy *policy = try_rules(yaml, &error);

    assert_string_equal(error.text, "");
    return policy;
}

static inline struct endpoint endpoint_of(const char *text)
{
    struct endpoint endpoint;

    assert_true(endpoint_parse(cursor_of(text), 443, &endpoint, NULL));
    return endpoint;
}

static inline struct decision decide(const struct policy *policy, const char *target)
{
    struct endpoint endpoint = endpoint_of(target);

    return policy_decide(policy, &endpoint.host, endpoint.port);
}

static inline const struct binding *binding_of(const struct policy *policy, const char *target)
{
    struct endpoint endpoint = endpoint_of(target);

    return policy_binding(policy, &endpoint.host, endpoint.port);
}
