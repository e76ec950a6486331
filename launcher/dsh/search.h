/* The service behind dsh's web_search tool. */
#pragma once

#include "lib/base/json.h"

struct search_service {
    const char *name;
    const char *url;    /* where it usually is, and then its preset has its name; NULL if the user must say */
    const char *path;   /* of a search, below the URL; NULL for "off" */
    const char *key;    /* NULL for none */
    const char *header; /* that carries the key, if not a usual one */
};

struct search {
    const struct search_service *service;
    char *url;      /* NULL for the usual one */
    char *endpoint; /* the whole URL of a search; NULL for "off" */
};

/* A NULL name is the default service. `url` may be NULL. Free the search whatever the result. */
MUST_CHECK bool search_parse(struct search *search, const char *name, const char *url, struct error *error);
void search_free(struct search *search);

/* Adds the service's preset or rule to an allowlist document. */
void search_add_rules(const struct search *search, cJSON *rules);
/* A new configuration for assets/search.mjs. */
cJSON *search_plugin_config(const struct search *search);
