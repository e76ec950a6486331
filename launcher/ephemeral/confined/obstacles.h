/* Holds a run's changes against the real trees as they are now. */
#pragma once

#include "launcher/ephemeral/confined/changes.h"

#define CHANGED_OUTSIDE "it changed outside too"

/* Takes out the changes that the real trees already have, and gives an obstacle to each that must not be
 * applied. */
void obstacles_find(struct changes *changes, const struct boundary *boundary);
/* Holds back the changes that depend on one that is held. */
void obstacles_spread(struct changes *changes);
