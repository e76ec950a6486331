/* The one way to start a helper: a child of ours that runs a function, and speaks to its parent over a
 * channel of lib/ipc/message.h. It has the standard streams, that channel, and no descriptor that is not
 * named here. */
#pragma once

#include <stdio.h>

#include "lib/base/text.h"
#include "lib/ipc/message.h"
#include "lib/process/confinement.h"
#include "lib/process/process.h"

#define HELPER_HAS_GONE "a helper process ended early; try again"

struct helper_task {
    /* In the child, which ends when this returns. */
    void (*run)(void *owner, int channel);
    void *owner;
    struct descriptors kept;
    /* Unless NULL, in force before `run`. Where that fails the helper sends an `error`, and ends. */
    const struct confinement *confinement;
    bool keeps_terminal;  /* else Ctrl+C does not reach it, and nothing that it starts has a terminal */
    bool keeps_variables; /* else a confined one has only PATH, since the others may hold keys */
    bool is_isolated;     /* its streams are /dev/null */
};

/* The zero value has not started. */
struct helper {
    pid_t pid;
    int channel;
};

MUST_CHECK bool helper_start(struct helper *helper, const struct helper_task *task, struct error *error);
/* Closes the channel, and waits for the helper to end. */
void helper_end(struct helper *helper);
/* For a helper that sends one message: starts it, does as message_expect(), and ends it. */
MUST_CHECK bool helper_ask(const struct helper_task *task, enum route route, enum message_type type,
                           struct message *answer, struct error *error);

/* In the child. What it adds to `answer` is text with no NUL. */
typedef bool helper_step(void *owner, struct text *answer, struct error *error);

/* One step that a confined helper takes for its parent. Ctrl+C ends both, but it has none of our streams. */
struct helper_job {
    helper_step *run;
    void *owner;
    const struct confinement *confinement;
    struct descriptors kept;
    FILE *out; /* gets its standard error, with control codes shown escaped; NULL for ours */
};

/* Waits for the job. `answer` may be NULL; what it gets is only as good as the bytes that the job has read.
 */
MUST_CHECK bool helper_do(const struct helper_job *job, struct text *answer, struct error *error);
/* The same for a step that needs only what is in memory, and so gets no file. `home` is the user's. */
MUST_CHECK bool helper_parse(helper_step *run, void *owner, const char *home, struct text *answer,
                             struct error *error);
