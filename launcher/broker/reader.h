/* Our end of a confined helper that reads hostile bytes; launcher/reader/ has the other. The loop never waits
 * for a reader, so one that is slow, or has been taken over, holds up only its own request. */
#pragma once

#include <event2/event.h>

#include "lib/base/text.h"
#include "lib/process/helper.h"
#include "lib/wire/parse.h"

enum { FRAME_SIZE_LIMIT = 2 << 20, READER_TIMEOUT_S = 30 };

/* Adds what `fd` has now of one message, and looks only at its size. An end counts as malformed. */
enum parse_result frame_collect(int fd, struct text *input);

/* The zero value has not started. */
struct reader {
    struct helper helper;
    struct event *readable;
    struct text input;
    enum route route;
    /* MESSAGE_NONE if the reader has ended, fell silent or broke the protocol. Takes over the message. */
    void (*on_answer)(void *owner, struct message answer);
    void *owner;
};

/* It has no network and reads no file. It may start `program`, unless that is NULL. */
MUST_CHECK bool reader_start(struct reader *reader, void (*run)(void *task, int channel), void *task,
                             const char *program, struct error *error);
/* Calls `on_answer` once, unless the reader is ended first. */
void reader_await(struct reader *reader, struct event_base *loop, enum route route,
                  void (*on_answer)(void *owner, struct message answer), void *owner);
/* Kills it, and whatever it has started. */
void reader_end(struct reader *reader);
