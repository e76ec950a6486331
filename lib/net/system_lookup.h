/* getaddrinfo() on a thread of its own. On macOS it knows what c-ares does not: a VPN's split DNS and .local
 * names. It shows only the last of a chain of aliases. */
#pragma once

#include "lib/net/resolution.h"

struct system_lookup;

/* NULL if too many are under way. `name` should end in a dot, so that no search domain is tried.
 * The lookup is freed before `on_answer` runs. */
struct system_lookup *system_lookup_start(struct event_base *loop, const char *name,
                                          resolution_callback *on_answer, void *owner);
void system_lookup_cancel(struct system_lookup *lookup);
