/* --forward: a port of the box's loopback on which the proxy stands in for another host's. It is for programs
 * that cannot use a proxy, and opens nothing: the allowlist judges each connection. */
#pragma once

#include "launcher/plan/plan.h"

/* Each word is [PORT:]HOST:PORT. Free the forwards whatever the result. */
MUST_CHECK bool forwards_read(struct box_forwards *forwards, const struct strings *words,
                              struct error *error);
void forwards_free(struct box_forwards *forwards);
bool forwards_use(const struct box_forwards *forwards, uint16_t port);
/* Opens their listeners in this process's network, and hands them to the proxy. */
MUST_CHECK bool forwards_give(const struct box_forwards *forwards, int proxy_channel, struct error *error);
