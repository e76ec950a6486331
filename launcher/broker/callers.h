/* The broker's side of its socket: reads each request, has it judged, and answers. authorizer.h has the
 * answers.
 */
#pragma once

#include "launcher/broker/sandbox_pool.h"

/* Set the first two, and leave the rest zero. */
struct callers {
    const struct authorizer *authorizer;
    struct sandbox_pool *pool;

    struct event *acceptable;
    size_t count;
};

void callers_listen(struct callers *callers, int listener);
