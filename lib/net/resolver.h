/* Names to addresses, with a cache that follows each answer's lifetime. Those who ask for one name at one
 * time share one question. */
#pragma once

#include "lib/net/resolution.h"
#include "lib/policy/host.h"

struct resolver;
struct lookup;

/* The lookup is gone by then, and the resolution is valid only during the call. */
typedef void lookup_callback(void *owner, const struct resolution *resolution);

/* With no servers, uses the system's. */
struct resolver *resolver_create(struct event_base *loop, const struct endpoint *servers,
                                 size_t server_count);
/* Forgets the cache, and asks again what is under way. */
void resolver_set_servers(struct resolver *resolver, const struct endpoint *servers, size_t server_count);
/* Only after every lookup has ended or been cancelled. */
void resolver_free(struct resolver *resolver);

/* Never calls back from inside. An address, and localhost, are answered without a question. */
struct lookup *resolver_look_up(struct resolver *resolver, const struct host *host, lookup_callback *on_done,
                                void *owner);
/* NULL is fine. */
void lookup_cancel(struct lookup *lookup);
