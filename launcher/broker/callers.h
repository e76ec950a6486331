/* The broker's side of its socket: has each request read and judged, and answers. authorizer.h has the
 * answers.
 */
#pragma once

#include "launcher/broker/reader.h"
#include "launcher/broker/sandbox_pool.h"

/* Set the first two, and leave the rest zero. */
struct callers {
    const struct authorizer *authorizer;
    struct sandbox_pool *pool;

    struct event *acceptable;
    size_t count;
    struct readers readers;
};

void callers_listen(struct callers *callers, int listener);
