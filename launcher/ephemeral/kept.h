/* An ephemeral run on disk, from its start until it is applied or dropped. Its folder, ephemeral/ID in the
 * state folder, holds:
 *
 *   record     what it is a copy of; written last, and removed first
 *   original   the inventory of the real trees
 *   copied     that of a full copy, as it was made
 *   live/      the copy, or an overlay's upper layer, with each tree at its whole path
 *   kept/      the same once the run is over; no box that has survived can write under this name
 *   scratch/   the box's home, and the overlay's work folders */
#pragma once

#include "launcher/ephemeral/confined/kept_run.h"
#include "lib/base/places.h"

/* Gives it an id and a folder, which this process alone may use. Clears away runs that never started. */
MUST_CHECK bool kept_create(struct kept_run *run, const struct places *places, struct error *error);
MUST_CHECK bool kept_save(const struct kept_run *run, struct error *error);
/* Moves the copy to kept/, and deletes scratch/. */
MUST_CHECK bool kept_close_copy(struct kept_run *run, struct error *error);

/* Adds the ids of all runs. */
void kept_list(const struct places *places, struct strings *ids);
/* Takes an id as the user typed it. Reads the record alone, even of a run that is in use. */
MUST_CHECK bool kept_read(struct kept_run *run, const struct places *places, const char *id,
                          struct error *error);
/* Fails while another process has the run. */
MUST_CHECK bool kept_lock(struct kept_run *run, struct error *error);

MUST_CHECK bool kept_remove(struct kept_run *run, struct error *error);
void kept_free(struct kept_run *run);
