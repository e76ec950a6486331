/* Where logs are kept: their names, the numbers of runs, and the key that signs them. */
#pragma once

#include "certs/signature.h"
#include "lib/base/places.h"
#include "lib/base/string_list.h"

/* Calls `start` with the project's next run number, and takes that only if it succeeds, so that a run which
 * cannot start leaves no gap. Runs that start together get different ones. */
MUST_CHECK bool store_number_run(const struct places *places,
                                 bool (*start)(void *owner, uint64_t run, struct error *error), void *owner,
                                 struct error *error);
/* The number last taken, or 0. */
uint64_t store_last_run(const struct places *places);

/* The allocated path of one part, from 1, of a run's log. `chosen` is the path that the user gave, or NULL
 * for the folder `logs`. */
char *store_path(const char *logs, const char *chosen, uint64_t run, uint64_t part);
/* Opens a new, private file for appending, or returns -1. A file in the way is renamed. */
int store_create(const char *path, struct error *error);

/* Adds the paths of the logs in a folder. */
void store_list(const char *folder, struct strings *paths);
/* The first file of the project's newest run, allocated; NULL if there is none. */
char *store_newest(const struct places *places, struct error *error);

/* This machine's key pair, made on first use. */
struct signer *store_open_signer(const struct places *places, struct error *error);
/* The key to check logs against: the one in `path`, or for NULL this machine's, which stays NULL if it has
 * none yet. */
MUST_CHECK bool store_read_signer(const struct places *places, const char *path, struct signer **signer,
                                  struct error *error);
