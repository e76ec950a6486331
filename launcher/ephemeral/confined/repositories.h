/* What applying owes a git repository: it only ever gains objects, keeps the refs that the user has made, and
 * is never left half changed. No git is run: the copy's settings are the box's. */
#pragma once

#include "launcher/ephemeral/confined/changes.h"

/* Sets what each change says of repositories. Drops those that would take an object away, and holds back
 * those that would delete a repository or overrule a ref of the user's. */
void repositories_protect(struct changes *changes);
/* Holds back all of a repository's own files where one is held. */
void repositories_hold_whole(struct changes *changes);
