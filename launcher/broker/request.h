/* What dsh's box sends the broker: one message, of which nothing is believed. */
#pragma once

#include "launcher/broker/authorizer.h"
#include "lib/wire/parse.h"

enum { REQUEST_LIMIT = 2 << 20 };

/* The zero value is empty. */
struct request {
    struct message message;
    bool is_command;
    struct command command;
};

/* `input` is all that has come so far. Keeps only the variables that dsh may set. */
enum parse_result request_parse(struct request *request, struct cursor input, struct error *error);
void request_free(struct request *request);
