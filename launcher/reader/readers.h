/* The readers: all in this folder runs in confined helpers, which launcher/broker/reader.h starts. Nothing
 * that they answer is believed. Each takes a helper's owner and channel. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/permissions/permissions.h"
#include "lib/ipc/message.h"

#define SYNTAX_PROGRAM "shfmt"

/* Parses what dsh's box has sent, and sends it back as our own codec writes it. Ends at the first request
 * that is malformed. It takes no owner. */
void read_requests(void *owner, int channel);

struct line_task {
    const struct boundary *boundary;
    const struct permissions *permissions;
    const char *parser; /* shfmt's path; with NULL, shell lines are left unread */
    const struct strings *words;
    const char *folder;
};

/* Answers with the `needs` of a command, or with an `error` that says why it may not run. */
void read_line(void *task, int channel);

struct path_task {
    const struct permissions *permissions;
    const struct rights *missing; /* the rules that no mount enforces in dsh's box */
    const struct message *message;
};

/* Answers the `path` or `use` of a file tool with a `reply`, or with an `error`. */
void read_path(void *task, int channel);
