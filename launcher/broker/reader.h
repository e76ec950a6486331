/* Our end of the confined helpers that read hostile bytes; launcher/reader/ has the other. Each serves one
 * request at a time, and the loop never waits for its answer, so a slow one holds up only its own request. */
#pragma once

#include <event2/event.h>

#include "lib/base/text.h"
#include "lib/process/helper.h"
#include "lib/wire/parse.h"

enum { FRAME_SIZE_LIMIT = 2 << 20, READER_TIMEOUT_S = 30 };

/* Adds what `fd` has now of one message, and looks only at its size. An end counts as malformed. */
enum parse_result frame_collect(int fd, struct text *input);

/* Readers of one kind. They have no network and read no file. */
struct readers {
    void (*run)(void *task, int channel);
    void *task;
    const char *program; /* the one that they may start; or NULL */
    enum route route;    /* of their answers */
    struct helper idle;  /* kept from one request to the next, so that none waits for a start */
};

/* Start and end the idle one. */
void readers_prepare(struct readers *readers);
void readers_end(struct readers *readers);

/* One at work. Set `on_answer` and `owner`, and leave the rest zero. */
struct reader {
    /* MESSAGE_NONE if the reader has ended, fell silent or broke the protocol. The answer is borrowed. */
    void (*on_answer)(void *owner, const struct message *answer);
    void *owner;

    struct readers *kind;
    struct helper helper;
    struct event *readable;
    struct text input;
};

/* Send it one request on `helper.channel`. It calls `on_answer` once, unless it is ended first. */
MUST_CHECK bool reader_start(struct reader *reader, struct readers *kind, struct event_base *loop,
                             struct error *error);
/* Kills it, and whatever it has started, unless it has answered. */
void reader_end(struct reader *reader);
