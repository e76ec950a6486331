/* Writes the tools' files into a workspace's home, where the box may have put anything in their way. Other
 * runs may be using it, so no link is followed. */
#pragma once

#include "launcher/paths/boundary.h"
#include "lib/base/json.h"

struct home_writing {
    const struct boundary *boundary;
    const char *record; /* the path that keeps `wanted` for the next start */
    /* By name in the home. A string is a file's content. A list is a folder with a link to each of those
     * paths, which lie in one store. */
    const cJSON *wanted;
};

/* A helper's job, whose owner is a struct home_writing. */
MUST_CHECK bool home_writing_run(void *owner, struct text *answer, struct error *error);
