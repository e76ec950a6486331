/* The confined helper that reads `log stream`, whose text is the box's.
 *
 * It says `ready` once reports arrive, or cannot. It passes each attempt on the network to the proxy. When
 * the launcher shuts its channel, it catches up with the log, and answers `denied` with the rest. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "lib/base/string_list.h"

enum { DENIED_PATH_LIMIT = 5 };

struct denial_reader_task {
    const char *tag;
    int stream;           /* what `log` prints */
    pid_t log;            /* the reader ends it, since the launcher may have been killed */
    int proxy_channel;    /* see proxy/cli/denial_link.h */
    uint16_t canary_port; /* each box dials it as it starts, which is no attempt */
    struct strings quiet; /* trees in which a refusal is not worth a word */
    struct strings ways;  /* nor is one of a folder that leads to these */
};

/* A helper's `run`, for that task. It needs a confinement that cannot write /private/tmp. */
void denial_reader_run(void *task, int channel);
