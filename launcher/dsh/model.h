/* The model that dsh talks to, and what follows from it for dsh's settings and for the proxy's rules. */
#pragma once

#include "lib/base/json.h"

/* The zero value is no model. */
struct model {
    char *label;       /* PROVIDER/MODEL */
    char *provider;    /* in lower case */
    const char *id;    /* MODEL, inside `label` */
    const char *route; /* dsh's name for the provider */
    char *base_url;    /* NULL for a built-in provider at its usual place */
    char *key;         /* PROVIDER_API_KEY */
    bool needs_key;    /* else it is used where it is stored */
};

/* `base_url` may be NULL. Refuses DeepSeek. Free the model whatever the result. */
MUST_CHECK bool model_parse(struct model *model, const char *label, const char *base_url,
                            struct error *error);
void model_free(struct model *model);

/* Adds the model's preset or rule to an allowlist document. */
void model_add_rules(const struct model *model, cJSON *rules);
/* Points one of dsh's provider profiles at the model, and leaves the profile's tuning as it is. */
void model_fill_route(const struct model *model, cJSON *route);
/* A new value for dsh's agent-default-model. With no model, it names a provider that does not exist. */
cJSON *model_selection(const struct model *model);
/* Our name for one of dsh's routes. */
const char *model_provider_of_route(const char *route);
