/* Text files that the build compiles in: allowlists/, profiles/ and every assets/ folder. */
#pragma once

struct embedded_file {
    const char *path; /* from the root of the source tree */
    const char *content;
};

/* Sorted by path, and ended by a NULL path. */
extern const struct embedded_file embedded_files[];

/* The content, or NULL. */
const char *embedded_find(const char *path);
