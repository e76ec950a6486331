/* Writes the user's files into a workspace's home, where the box may have put anything in their way. */
#pragma once

#include <string.h>

#include "launcher/paths/boundary.h"

/* An entry is "VERSION/NAME", and a version starts with one of these. */
enum { AS_FOLDER = 'd', AS_COPY = 'f', AS_LINK = 'l' };

/* With the slash that it starts with. */
static inline const char *name_of(const char *entry)
{
    return strchr(entry, '/');
}

struct placing {
    const struct boundary *boundary;
    const char *record;    /* the path that keeps `entries` for the next start */
    struct cursor entries; /* each ends in a NUL, and folders come before what they hold */
    bool (*is_in_place)(const char *entry, const char *home);
};

/* A helper's job, whose owner is a struct placing. */
MUST_CHECK bool placing_run(void *owner, struct text *answer, struct error *error);
