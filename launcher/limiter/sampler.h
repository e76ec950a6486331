/* The limiter's parent, which keeps the user's rights. Linux shows some figures of a process to none that
 * Landlock confines, so this one reads those when it is asked. It reads only numbers, and acts on none. */
#pragma once

/* A helper's `run`, for a `struct limiter`. Starts the limiter, and lasts as long. */
void sampler_run(void *owner, int launcher);
