/* Takes over a fake home that the shell launcher of the same name left: keys, search choice and model. */
#pragma once

#include "launcher/paths/run_paths.h"

/* Call before any box starts. It acts once for each fake home, so nothing that a box plants later is ever
 * imported. A file of keys is removed only after all that it holds is safely stored, so after a crash the
 * next call completes the work. */
MUST_CHECK bool migration_run(const struct run_paths *paths, struct error *error);

/* Whether a key may be stored. The name is a valid one. */
typedef bool key_consent(const char *name);

/* Moves the keys in one of dsh's credentials files to the store, and removes the file. If one is not stored,
 * for want of consent or since a stored key is never replaced, the file is kept among the user's settings. A
 * link is passed over. `consent` is NULL for a file that is the user's own. */
MUST_CHECK bool migration_move_credentials(const struct run_paths *paths, const char *path,
                                           key_consent *consent, struct error *error);
