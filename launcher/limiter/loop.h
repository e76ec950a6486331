/* When the limiter looks at the run, and when it rests. It is confined, with all that it calls. */
#pragma once

#include "launcher/limiter/watch.h"

/* A helper's `run`, for a `struct watch` that has begun. Returns once the launcher is done, or the sampler or
 * the walker has died. */
void loop_run(void *owner, int sampler);
