/* The model that dsh talks to, and what follows from it for dsh's settings and for the proxy's rules. */
#pragma once

#include "launcher/dsh/provider.h"

/* The zero value is no model. */
struct model {
    char *label;       /* PROVIDER/MODEL */
    char *provider;    /* in lower case */
    const char *id;    /* MODEL, inside `label` */
    const char *route; /* dsh's name for the provider */
    char *base_url;    /* NULL for a built-in provider at its usual place. It may end with Azure's query */
    const struct protocol *protocol;
    const struct provider *built_in; /* NULL with a `base_url`, whatever the provider is called */
    char *key;                       /* PROVIDER_API_KEY */
    bool needs_key;                  /* else it is used where it is stored */
};

/* `base_url` may be NULL. The protocol is that of the endpoint that the URL ends with, else the provider's
 * own, else OpenAI's chat completions. Refuses DeepSeek. Free the model whatever the result. */
MUST_CHECK bool model_parse(struct model *model, const char *label, const char *base_url,
                            struct error *error);
/* The same, but `api`, unless it is NULL, names the protocol of `base_url`. */
MUST_CHECK bool model_parse_with_api(struct model *model, const char *label, const char *base_url,
                                     const char *api, struct error *error);
void model_free(struct model *model);

/* Where its requests go. */
const char *model_url(const struct model *model);
/* Both are allocated. The first is what --base-url takes for it, and needs a `base_url`. The second is where
 * its server lists models. */
char *model_typed_url(const struct model *model);
char *model_listing_url(const struct model *model);
/* The proxy has one key for each server, so a run cannot use two providers there. */
bool model_shares_server(const struct model *one, const struct model *other);

/* Adds the model's preset or rule to an allowlist document. */
void model_add_rules(const struct model *model, cJSON *rules);
/* Gives one of dsh's provider profiles the model's server and key, and leaves its tuning as it is. */
void model_point_route(const struct model *model, cJSON *route);
/* The same, and lists the model there. */
void model_fill_route(const struct model *model, cJSON *route);
/* A new value for dsh's agent-default-model. With no model, it names a provider that does not exist. */
cJSON *model_selection(const struct model *model);
