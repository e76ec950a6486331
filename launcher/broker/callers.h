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

/* Takes the command from a request, with only the variables that dsh may set. Free it whatever the result. */
bool command_from_request(struct command *command, const struct message *request);
void command_free(struct command *command);
