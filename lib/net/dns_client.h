/* c-ares on the event loop. It asks for the very name that it is given, and never tries a search domain. */
#pragma once

#include "lib/net/resolution.h"
#include "lib/policy/host.h"

struct dns_client;

/* With no servers, uses the system's. */
struct dns_client *dns_client_create(struct event_base *loop, const struct endpoint *servers,
                                     size_t server_count);
void dns_client_ask(struct dns_client *client, const char *name, resolution_callback *on_answer, void *owner);
/* Questions under way fail. */
void dns_client_free(struct dns_client *client);
