/* Writes a run's changes into the real trees. */
#pragma once

#include "launcher/ephemeral/changes.h"

/* Each file is replaced in one step, and the copy is only read. A change that fails gets an obstacle. Then
 * the workspace is checked as after any run, even if this process is killed, and `notes` gets what was found.
 * True once all that was written is safely on disk. */
MUST_CHECK bool apply_changes(struct changes *changes, const struct boundary *boundary, struct text *notes,
                              struct error *error);
