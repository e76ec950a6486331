/* The model providers that we know by name, and the protocols that they speak. Pure. */
#pragma once

#include "lib/base/json.h"

struct protocol {
    const char *api;          /* dsh's name for it */
    const char *endpoint;     /* what a request adds to the base URL; people paste it along */
    const char *version;      /* the start of that, if people take it for part of the base URL */
    const char *const *paths; /* all that may be asked for below the base URL; ends with NULL */
    const char *header;       /* that carries the key, if not a usual one */
    const char *route;        /* where dsh speaks it only on this route of its catalogue */
};

extern const struct protocol protocol_completions, protocol_responses, protocol_messages, protocol_gemini,
    protocol_mistral, protocol_bedrock;

struct provider {
    const char *name;
    const char *url; /* NULL where the user must say */
    const struct protocol *protocol;
    const char *route; /* in dsh's catalogue, where that has another name */
    const char *api;   /* to tell dsh, where the catalogue has none for a model that it does not list */
    bool has_preset;   /* of the same name, in allowlists/ */
    bool is_local;     /* a server on the user's machine: it needs no key, and the catalogue lacks it */
    bool tells_url;    /* the catalogue has none for a model that it does not list */
    bool is_gateway;   /* it speaks several protocols, and the catalogue says which for each model */
};

/* These return NULL where there is none. */
const struct protocol *protocol_find(const char *api);
/* By the end of a URL that names a whole endpoint. */
const struct protocol *protocol_of_endpoint(struct cursor url);
const struct provider *provider_find(const char *name);

/* What a gateway is asked for, as a protocol. */
extern const struct protocol protocol_of_gateways;

/* Our name for one of dsh's routes. */
const char *provider_of_route(const char *route);
/* A new list of the routes of dsh's catalogue that work in the box. */
cJSON *provider_routes(void);
