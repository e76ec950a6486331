/* A copy does not record renames, and a file may have been edited on its way. So they are found by content.
 */
#pragma once

#include "launcher/ephemeral/confined/changes.h"

/* Keeps each real file whose content the run seems to have moved to one that is held back. */
void renames_hold_sources(struct changes *changes);
