/* A run's changes for people to read. The box chose the names, so they are made printable. */
#pragma once

#include "launcher/ephemeral/confined/changes.h"

/* One line that says what became of the entry, and why it is held back if it is. */
void listing_add_change(struct text *text, const struct changes *changes, const struct change *change);
/* A screenful: those that are held back, or those that are not. */
void listing_add(struct text *text, const struct changes *changes, bool lists_held);
