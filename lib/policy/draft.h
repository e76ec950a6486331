/* A rule file's text while it is edited: locked, changed in memory, and saved whole. */
#pragma once

#include <sys/types.h>

#include "lib/base/text.h"

struct draft {
    const char *name; /* as the user gave it, for messages */
    char *path;       /* with links resolved, so that a link stays one */
    const char *blank;
    int lock;
    mode_t mode;
    struct text content;
};

/* A missing or blank file reads as the embedded file `blank`. Close the draft whatever the result. */
MUST_CHECK bool draft_open(struct draft *draft, const char *name, const char *blank, struct error *error);
MUST_CHECK bool draft_save(struct draft *draft, struct error *error);
void draft_close(struct draft *draft);
