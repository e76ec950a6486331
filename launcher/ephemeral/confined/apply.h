/* Writes a run's changes into the real trees. */
#pragma once

#include "launcher/ephemeral/confined/changes.h"

/* Each file is replaced in one step, and the copy is only read. A change that fails gets an obstacle. */
void apply_changes(struct changes *changes);
